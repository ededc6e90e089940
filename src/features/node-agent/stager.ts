import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../../base/errors.ts';
import { sameJson } from '../../base/json.ts';
import type { Log } from '../../base/log.ts';
import { backoff, HOUR, MINUTE, SECOND } from '../../base/time.ts';
import { decodeAuth } from '../../registry/auth-file.ts';
import type { Merged } from '../../registry/merge.ts';

const RETRY = { first: 2 * SECOND, longest: 5 * MINUTE };
const TIME_LIMIT = 2 * HOUR;
const KILL_GRACE = 5 * SECOND;
const KEPT_OUTPUT = 16 * 1024;

type Credentials = Merged['entries'];

/** Fills in the placeholders in one pass, so that a value is never itself searched for them. */
export function fillIn(command: string[], values: { image: string; authfile: string }): string[] {
  return command.map((word) => word.replace(/\{(image|authfile)\}/g, (_, name: 'image' | 'authfile') => values[name]));
}

/** A command's output with every value of the auth file taken out: the command may well print what it read. */
export function withoutCredentials(output: string, credentials: Credentials): string {
  const secrets = [...credentials.reveal().values()].flatMap((entry) => {
    const login = typeof entry.auth === 'string' ? decodeAuth(entry.auth) : 'no colon';
    const { username: _username, email: _email, ...rest } = entry;
    return [...Object.values(rest), typeof login === 'string' ? undefined : login.password.reveal()];
  });
  return secrets
    .flatMap((secret) => (typeof secret === 'string' && secret ? [secret, JSON.stringify(secret).slice(1, -1)] : []))
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), output);
}

interface StagerOptions {
  command: string[];
  authfile: string;
  log: Log;
  /** Asks for another pass after this long. Each attempt starts from a pass, so the file is reread before it. */
  wake(delay: number): void;
}

/** Runs the stage command, one at a time, until it has succeeded for the wanted image. */
export class Stager {
  staged: string | undefined;
  failure: { image: string; message: string; count: number; credentials: Credentials; retryAt: number } | undefined;
  readonly #options: StagerOptions;
  #run: { image: string; stop: AbortController; done: Promise<void> } | undefined;

  constructor(options: StagerOptions) {
    this.#options = options;
  }

  /** `credentials` are those in the file, or `undefined` while the file is not current. */
  want(image: string | undefined, credentials: Credentials | undefined): void {
    if (this.#run && this.#run.image !== image) this.#run.stop.abort();
    if (this.failure?.image !== image) this.failure = undefined;
    if (this.#run || !image || image === this.staged || !credentials) return;

    const wait =
      this.failure && sameJson([...this.failure.credentials.reveal()], [...credentials.reveal()])
        ? this.failure.retryAt - performance.now()
        : 0;
    if (wait > 0) return this.#options.wake(wait);
    const stop = new AbortController();
    this.#run = { image, stop, done: this.#attempt(image, credentials, stop.signal) };
  }

  async stop(): Promise<void> {
    this.#run?.stop.abort();
    await this.#run?.done;
  }

  async #attempt(image: string, credentials: Credentials, signal: AbortSignal): Promise<void> {
    const { command, authfile, log, wake } = this.#options;
    log.info({ image }, 'staging');
    // Whatever was staged before may be gone once this attempt has begun.
    this.staged = undefined;
    const { error, output } = await run(fillIn(command, { image, authfile }), signal);
    if (!error) {
      log.info({ image }, 'staged');
      [this.staged, this.failure] = [image, undefined];
    } else if (!signal.aborted) {
      const count = (this.failure?.count ?? 0) + 1;
      const message = `the stage command ${error}; its output is in the agent's log`;
      this.failure = { image, message, count, credentials, retryAt: performance.now() + backoff(count, RETRY) };
      log.warn({ image, output: withoutCredentials(output, credentials) }, `the stage command ${error}`);
    }
    this.#run = undefined;
    wake(0);
  }
}

async function run(
  [program = '', ...args]: string[],
  signal: AbortSignal,
): Promise<{ error?: string; output: string }> {
  let output = '';
  const keep = (chunk: string) => {
    output += chunk;
    // Cut at a line, so that the end of a secret is not left without the start by which it is recognised.
    if (output.length > KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT).replace(/^.*/, '');
  };
  try {
    const child = spawn(program, args, {
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: TIME_LIMIT,
      killSignal: 'SIGKILL',
    });
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', keep);
    signal.addEventListener('abort', () => {
      child.kill('SIGTERM');
      setTimeout(() => child.kill('SIGKILL'), KILL_GRACE).unref();
    });
    // A daemon that the command started may hold the pipes open for good.
    child.once('exit', () =>
      setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), SECOND).unref(),
    );
    const [code, killedBy] = (await once(child, 'close')) as [number | null, string | null];
    return {
      output,
      error: code === 0 ? undefined : killedBy ? `was ended by ${killedBy}` : `exited with status ${code}`,
    };
  } catch (error) {
    return { output, error: `could not be started: ${messageOf(error)}` };
  }
}
