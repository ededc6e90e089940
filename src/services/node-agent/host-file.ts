import { constants, existsSync, lstatSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CLAIM_DIR, OUTPUT_FILES, type OutputName } from '../../api/node-paths.ts';
import {
  removeDrafts,
  removeDurably,
  writeAtomically,
  writeVolatile,
} from '../../base/atomic-file.ts';
import { codeOf } from '../../base/errors.ts';
import { MIB } from '../../base/input.ts';
import { isObject, parseJson, sameJson } from '../../base/json.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { printAuthFile } from '../../registry/auth-file.ts';
import type { Merged, MergeInput } from '../../registry/merge.ts';

const MAX_FILE = 16 * MIB;

/**
 * The record that the auth file is ours, and of the source that each of its keys came from. It
 * holds no secret.
 */
interface Claim {
  version: 1;
  origins: Record<string, unknown>;
}

export type SyncResult = 'unchanged' | 'written' | 'removed' | 'foreign';

/**
 * One output's auth file. The claim on it lives under /run as it does, so both go at a reboot, and
 * a file that something else writes at the next boot is not taken for ours.
 */
export class HostFile {
  readonly output: OutputName;
  readonly path: string;
  readonly #claimPath: string;
  readonly #takenOverPath: string;
  readonly #takeOver: boolean;

  constructor(output: OutputName, hostRoot: string, takeOver: boolean) {
    const prefix = output === 'Ostree' ? '' : `${output.toLowerCase()}-`;
    this.output = output;
    this.path = join(hostRoot, OUTPUT_FILES[output]);
    this.#claimPath = join(hostRoot, CLAIM_DIR, `${prefix}claim.json`);
    this.#takenOverPath = join(hostRoot, CLAIM_DIR, `${prefix}taken-over-auth.json`);
    this.#takeOver = takeOver;
  }

  isClaimed(): boolean {
    return existsSync(this.#claimPath);
  }

  async clearDrafts(): Promise<void> {
    await Promise.all([removeDrafts(this.path), removeDrafts(this.#claimPath)]);
  }

  /**
   * The entries that a source has in the file now: all that is left of it when it cannot be read
   * after a restart.
   */
  async entriesFrom(source: string): Promise<MergeInput['entries']> {
    const [claim, found] = [this.#claim(), this.#inspect()];
    const file = parseJson(found?.text ?? '');
    const entries = isObject(file) && isObject(file.auths) ? Object.entries(file.auths) : [];
    return new Sensitive(new Map(entries.filter(([key]) => claim?.origins[key] === source)));
  }

  async sync({ entries, origins }: Merged): Promise<SyncResult> {
    const [claim, found] = [this.#claim(), this.#inspect()];
    // bootc reads only the first auth file that exists, so an empty one here would hide
    // /etc/ostree/auth.json.
    if (entries.reveal().size === 0) return claim ? await this.#withdraw() : 'unchanged';

    if (found && !claim) {
      if (!this.#takeOver) return 'foreign';
      if (found.text !== undefined) await record(this.#takenOverPath, found.text);
    }
    // The claim goes first: after a crash in between, a file without one would be nobody's for
    // good.
    const wanted: Claim = { version: 1, origins: Object.fromEntries(origins) };
    if (!sameJson(claim, wanted)) await record(this.#claimPath, JSON.stringify(wanted));

    const text = printAuthFile(entries.reveal()).reveal();
    if (found?.text === text && found.mode === 0o600) return 'unchanged';
    if (!found) await mkdir(dirname(this.path), { recursive: true });
    try {
      writeVolatile(this.path, text, !found && !claim && !this.#takeOver);
      return 'written';
    } catch (error) {
      if (!claim) await removeDurably(this.#claimPath);
      if (codeOf(error) === 'EEXIST') return 'foreign';
      throw error;
    }
  }

  /**
   * For an output that the agent may no longer write. Where its folder is not mounted, the claim
   * must stay with the file.
   */
  async withdrawIfVisible(): Promise<void> {
    if (this.#claim() && this.#inspect()) await this.#withdraw();
  }

  async #withdraw(): Promise<SyncResult> {
    await removeDurably(this.path);
    await removeDurably(this.#claimPath);
    return 'removed';
  }

  // These two read from memory, where a call that waits its turn in the thread pool costs more than
  // the read.
  #claim(): Claim | undefined {
    if (!this.isClaimed()) return undefined;
    const text = readFileSync(this.#claimPath, 'utf8');
    const claim = parseJson(text);
    return { version: 1, origins: isObject(claim) && isObject(claim.origins) ? claim.origins : {} };
  }

  /** What is at the path. Only a plain file is read: a symlink is never followed. */
  #inspect(): { text?: string; mode: number } | undefined {
    const stats = lstatSync(this.path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const mode = stats.mode & 0o7777;
    if (!stats.isFile() || stats.size > MAX_FILE) return { mode };
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW;
    return { mode, text: readFileSync(this.path, { encoding: 'utf8', flag }) };
  }
}

/** Writes one of the agent's records, in a folder that a reboot may have emptied. */
export async function record(path: string, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeAtomically(path, content);
}
