import type { Ref } from '../base/resource.ts';

/** Paths on the host, below `--host-root`. */
export const AUTH_FILE = '/run/ostree/auth.json';
export const CLAIM_DIR = '/run/keyward';

export const DEFAULT_STATE_DIR = '/var/lib/keyward';
export const DEFAULT_MOUNT_DIR = '/etc/keyward/pull-secrets';

/** A source's key in the aggregate Secret, and so its file name in the agent's mount. */
export function aggregateKey({ namespace, name }: Required<Ref>): string {
  return `${namespace}_${name}`;
}
