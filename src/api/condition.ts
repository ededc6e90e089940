import { createHash } from 'node:crypto';
import { timestamp } from '../base/time.ts';
import type { Condition } from './schema.ts';

interface WithConditions {
  conditions?: Condition[];
}

export function conditionOf(status: WithConditions | undefined, type = 'Ready'): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Dates a condition: it keeps the time of the one before it unless its status has changed. */
export function dated(
  condition: Omit<Condition, 'lastTransitionTime'>,
  previous: WithConditions | undefined,
  now: number,
): Condition {
  const before = conditionOf(previous, condition.type);
  const lastTransitionTime = before?.status === condition.status ? before.lastTransitionTime : timestamp(now);
  return { ...condition, lastTransitionTime };
}

/** A short digest of a set of texts that are not secret, such as UIDs and versions. */
export function setDigest(members: Iterable<string | undefined>): string {
  const sorted = Array.from(members, (member) => member ?? '').toSorted();
  return createHash('sha256').update(sorted.join('\n')).digest('hex').slice(0, 16);
}
