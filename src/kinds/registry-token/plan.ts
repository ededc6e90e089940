import { SECOND } from '../../base/time.ts';
import { secretSubject } from '../../controller/problem.ts';
import { type Plan, type Target, targetOf } from '../../delivery/change.ts';
import type { Known } from '../../delivery/drivers/cache.ts';
import { planSecret, type SecretChange, withdrawalOf } from '../../delivery/owned-secret.ts';
import type { Secret } from '../../kube/resources.ts';
import type { Order } from './exchanger.ts';
import { tokenSecretOf } from './names.ts';
import type { RegistryToken } from './schema.ts';
import {
  claimsOf,
  hasExpired,
  type Inputs,
  isDue,
  isOwn,
  sameInputs,
  secretWith,
  type Token,
} from './token.ts';

export const PROVIDER: Target = { kind: 'Provider', name: 'exchange' };

/** `await` stands for the write of a token that has yet to be fetched, and is never carried out. */
export type Write = SecretChange | { action: 'exchange'; order: Order } | { action: 'await' };

/** The tokens that an object has, and what the next one would be fetched for. */
export interface Tokens {
  /** The digest of the present spec. */
  spec: string;
  /** Left out while no exchange is possible, as when the keys are missing. */
  inputs?: Inputs;
  /** What the Secret holds, if nobody has changed it. */
  stored?: Token;
  /** What it held when it was last in order. */
  last?: Token;
  /** What has arrived for these inputs and has not been written. */
  fetched?: Token;
  /** The seal of a token whose Secret was deleted, which is how a user asks for a new one. */
  discarded?: string;
}

interface TokenPlan {
  /** What belongs in the Secret. With nothing, the Secret is left as it is. */
  token?: Token;
  exchange: boolean;
}

export function planToken(tokens: Tokens, now: number): TokenPlan {
  const { spec, inputs, stored, last, fetched, discarded } = tokens;
  // A token that was fetched for another spec must not reach the Secret that this one names.
  const restorable = last?.issue.spec === spec && !hasExpired(last, now) ? last : undefined;
  const token = fetched ?? stored ?? restorable;
  if (!inputs) return { token, exchange: false };
  if (!token || !sameInputs(token.issue, inputs) || isDue(token, now))
    return { token, exchange: true };
  // Only once it is back, so that whatever slows a fight over the Secret slows the exchanges too.
  return { token, exchange: token === stored && token.seal === discarded };
}

/** Whether pulls work with this token, and it is the one that the spec asks for. */
export function isGood(token: Token | undefined, { spec, inputs }: Tokens, now: number): boolean {
  if (!token || hasExpired(token, now)) return false;
  return inputs ? sameInputs(token.issue, inputs) : token.issue.spec === spec;
}

interface SecretInputs extends TokenPlan {
  object: RegistryToken;
  /** What its Secret is called now, or was under an earlier spec. */
  names: string[];
  secrets: Known<Secret>;
  tokens: Tokens;
  /** The object that comes before this one, if the name is free. */
  rival?: string;
}

/** The plan for the object's Secret, and for those of its earlier names. */
export function planSecrets(inputs: SecretInputs, now: number): Plan<Write> {
  const { object, names, secrets, tokens } = inputs;
  const ref = tokenSecretOf(object);
  const deleting = !!object.metadata.deletionTimestamp;
  const leftovers = names
    .filter((name) => deleting || name !== ref.name)
    .flatMap((name) => secrets.get({ ...ref, name }) ?? [])
    .filter((secret) => isOwn(object, secret) && !secret.metadata.deletionTimestamp);
  const leftover = leftovers.length > 0;
  const removals = leftovers.map((secret) => withdrawalOf(secret, 'remove it'));
  if (deleting) return { changes: removals, leftover };

  const { changes, ...plan } = secrets.covers(ref) ? planOwnSecret(inputs, now) : { changes: [] };
  // The Secret of an earlier name goes only when this one can take its place.
  const isReplaced = changes.length > 0 || isGood(tokens.stored, tokens, now);
  return { ...plan, changes: isReplaced ? [...changes, ...removals] : [], leftover };
}

function planOwnSecret(inputs: SecretInputs, now: number): Plan<Write> {
  const { object, tokens, token, exchange, rival } = inputs;
  const ref = tokenSecretOf(object);
  const existing = inputs.secrets.get(ref);
  const conflict = (message: string): Plan<Write> => ({
    changes: [],
    problems: [{ subject: secretSubject(ref), reason: 'Conflict', message }],
  });
  if (existing && !isOwn(object, existing))
    return conflict(
      'it exists and was not made for this object; delete it, or set spec.secretName',
    );
  if (!existing && rival) return { ...conflict(`${rival} wants this name too`), due: now + SECOND };

  const common = {
    target: targetOf('Secret', ref),
    effect: existing ? ('update' as const) : ('create' as const),
    action: 'write the token',
    intent: `${tokens.spec} ${tokens.inputs?.keys}`,
  };
  const write = token && planSecret(secretWith(object, token), existing);
  if (write && write !== 'foreign') {
    const routine = token === tokens.fetched && !!tokens.stored && isDue(tokens.stored, now);
    return {
      changes: [{ ...common, write, routine, loses: write.action === 'replace' }],
      holds: !!existing,
    };
  }
  if (isGood(tokens.stored, tokens, now)) return { changes: [], holds: true };
  // Whoever may not read the controller's key cannot check a seal, and goes by what the Secret says.
  const routine = !!existing && claimsOf(existing).spec === tokens.spec;
  return {
    changes: exchange ? [{ ...common, write: { action: 'await' }, routine }] : [],
    waits: true,
  };
}
