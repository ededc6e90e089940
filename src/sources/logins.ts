import type { Secret } from '../kube/resources.ts';
import { type AuthFile, AuthFileError, authFileOf } from '../registry/auth-file.ts';
import { mergeSources, showKey } from '../registry/merge.ts';
import type { Kept } from './retain.ts';
import { type Parsed, sourceWatch } from './source.ts';

/** A source of registry credentials. */
export interface Logins extends AuthFile {
  /** The keys whose entries cannot be used. */
  broken: string[];
  /** How many entries can be. */
  usable: number;
}

const IN_KEYCHAIN =
  'its logins are in a keychain, which credsStore or credHelpers names, and not in the file; make one that holds them with kubectl create secret docker-registry';

export const LOGINS_WATCH = sourceWatch(parseLogins);

/** A file with no entry at all is valid, and takes its logins back. One with only unusable ones is not. */
export function parseLogins({ data }: Pick<Secret, 'data'>): Parsed<Logins> {
  let file: AuthFile;
  try {
    file = authFileOf(data);
  } catch (error) {
    if (error instanceof AuthFileError) return { flaws: [error.message] };
    throw error;
  }
  const { origins, rejected } = mergeSources([{ source: '', entries: file.entries }], (key) => key);
  if (origins.size === 0 && file.usesKeychain) return { flaws: [IN_KEYCHAIN] };
  const flaws = rejected.map(({ key, why }) => `the entry for ${showKey(key)} is left out: ${why}`);
  if (origins.size === 0 && flaws.length > 0) return { flaws };
  return {
    content: { ...file, broken: rejected.map(({ key }) => key), usable: origins.size },
    flaws,
  };
}

/** What there is to merge of the sources that a target keeps. */
export const entriesOfKept = (kept: Kept<Logins>[]) =>
  kept.flatMap(({ source, content }) => (content ? { source, entries: content.entries } : []));
