import { randomBytes } from 'node:crypto';
import { linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { link, open, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unlessMissing } from './errors.ts';

interface WriteOptions {
  mode?: number;
  owner?: { uid: number; gid: number };
  /** Fail with EEXIST rather than replace a file. */
  exclusive?: boolean;
}

const draftPrefix = (path: string) => `.${basename(path)}.keyward-`;
const draftFor = (path: string) =>
  join(dirname(path), draftPrefix(path) + randomBytes(6).toString('hex'));

/**
 * Puts a whole file in place, or nothing: a reader sees the old content or the new, and so does a
 * machine that lost power. A symlink at `path` is replaced, never followed.
 */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  { mode = 0o600, owner, exclusive }: WriteOptions = {},
): Promise<void> {
  const draft = draftFor(path);
  try {
    await using file = await open(draft, 'wx', 0o600);
    await file.writeFile(content);
    if (owner) await file.chown(owner.uid, owner.gid);
    if (mode !== 0o600) await file.chmod(mode);
    await file.sync();
    await (exclusive ? link(draft, path) : rename(draft, path));
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  if (exclusive) await rm(draft);
  await syncFolder(dirname(path));
}

/**
 * The same for a private file under /run. That is in memory, where a turn in the thread pool takes
 * longer than the call, and there is no disk to wait for.
 */
export function writeVolatile(path: string, content: string, exclusive: boolean): void {
  const draft = draftFor(path);
  try {
    writeFileSync(draft, content, { flag: 'wx', mode: 0o600 });
    (exclusive ? linkSync : renameSync)(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export async function removeDurably(path: string): Promise<void> {
  await rm(path, { force: true });
  await unlessMissing(syncFolder(dirname(path)));
}

/**
 * Clears what a process killed during `writeAtomically` left beside `path`; it may hold secrets.
 */
export async function removeDrafts(path: string): Promise<void> {
  for (const name of (await unlessMissing(readdir(dirname(path)))) ?? []) {
    if (name.startsWith(draftPrefix(path))) await rm(join(dirname(path), name), { force: true });
  }
}

async function syncFolder(path: string): Promise<void> {
  await using folder = await open(path, 'r');
  await folder.sync();
}
