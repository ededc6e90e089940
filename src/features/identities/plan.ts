import type { Issuance } from '../../api/issuance.ts';

export interface AccountFacts {
  /** Whether the identity should serve this account. */
  chosen: boolean;
  /** Whether the account carries the identity's annotation. */
  marked: boolean;
  issuance: Issuance | undefined;
  /** Whether both of the account's lists refer to the Secret. */
  attached: boolean;
  /** What is known of the Secret: read, where it is granted by name, and otherwise from the last dry run. */
  secret: 'intact' | 'missing' | 'wrong' | 'unchecked';
  /** Whether it has, or for all that is known may have, a Secret of this identity's. */
  mayHaveSecret: boolean;
}

export type Task = 'issue' | 'renew' | 'attach' | 'check' | 'remove';

/** What one account needs next. `digest` is that of the present template. */
export function planAccount(facts: AccountFacts, digest: string, now: number): Task | undefined {
  const { chosen, marked, issuance, attached, secret, mayHaveSecret } = facts;
  if (!chosen) return marked || mayHaveSecret ? 'remove' : undefined;
  if (!issuance || issuance.digest !== digest || secret === 'missing' || secret === 'wrong') return 'issue';
  if (now >= Date.parse(issuance.expires)) return 'issue';
  if (now >= Date.parse(issuance.renewAt)) return 'renew';
  if (!attached) return 'attach';
  return secret === 'unchecked' ? 'check' : undefined;
}
