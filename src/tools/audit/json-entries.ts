import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import { BATCH_KEYS } from './log-formats.ts';

/** The parser keeps a record for each open bracket, so a file of nothing else would fill memory. */
const MAX_DEPTH = 1000;

/**
 * Reads a stream of JSON without holding it. The entries are each top-level object, or each element
 * of a top-level array or of a batch's array. A broken entry is `undefined`, and reading goes on at
 * the next line that opens an object.
 */
export class JsonEntries {
  /** How many characters have come since the last entry, roughly. */
  pending = 0;
  readonly #entries: unknown[] = [];
  #tokenizer: Tokenizer | undefined = this.#restart();
  #depth = 0;
  #atLineStart = false;

  get unfinished(): boolean {
    return this.#depth > 0;
  }

  /** Returns the entries that this text completes. */
  push(text: string): unknown[] {
    for (const piece of text.split(/(?<=\n)/)) {
      if (!this.#tokenizer && this.#atLineStart && piece.trimStart().startsWith('{')) {
        this.#tokenizer = this.#restart();
        this.#depth = 0;
      }
      this.#atLineStart = piece.endsWith('\n') || (this.#atLineStart && piece.trim() === '');
      this.pending += piece.length;
      try {
        this.#tokenizer?.write(piece);
      } catch {
        // The parser's message is dropped: it quotes the log, which may hold a Secret.
        this.#tokenizer = undefined;
        this.#entries.push(undefined);
      }
    }
    return this.#entries.splice(0);
  }

  #restart(): Tokenizer {
    const [tokenizer, parser] = [new Tokenizer(), new TokenParser({ separator: '' })];
    tokenizer.onToken = (parsed) => {
      const { token } = parsed;
      if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) this.#depth++;
      if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.#depth--;
      if (this.#depth > MAX_DEPTH) throw new Error('it nests too deep');
      parser.write(parsed);
    };
    parser.onValue = ({ value, parent, stack }) => {
      const inBatch = stack.length === 2 && BATCH_KEYS.includes(String(stack[1]?.key));
      if (Array.isArray(parent) && (stack.length === 1 || inBatch)) parent.pop();
      else if (stack.length > 0 || Array.isArray(value)) return;
      this.pending = 0;
      this.#entries.push(value);
    };
    return tokenizer;
  }
}
