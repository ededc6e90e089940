import type { HoldStatus } from '../../api/holds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { DeliveringObject } from '../../api/schema.ts';
import { MINUTE } from '../../base/time.ts';
import type { Planned, Restart } from '../change.ts';

/* What the rules remember from one pass to the next. It is plain data. */

/** How long a withdrawal goes on counting. Labels that are removed one by one are one mistake. */
export const LOSS_MEMORY = 5 * MINUTE;

/** For a kind with many targets: what the brake counts, and how many the status last showed. */
export interface BrakeOptions<T = DeliveringObject> {
  noun: string;
  matched(object: T): number | undefined;
}

/** A namespace and its accounts count as one, under the namespace's name. */
export interface Brake {
  /** What is counted, in the plural. Left out, the kind has no brake. */
  noun?: string;
  /** The targets that hold something. */
  served: Set<string>;
  /** By the name that is counted: the plans that lose something. */
  losing: Map<string, Map<string, Planned>>;
  /** For each of those plans, that name. */
  countedAs: Map<string, string>;
  /**
   * Those of the plans that had been let go when the hold began. Their writes may still end, and
   * would otherwise end the hold by leaving fewer to count.
   */
  underWay: Set<string>;
  /** The names whose losses a hold does not stop: someone approved them, or their copy has gone. */
  approved: Set<string>;
  /** A digest of the other names. It is worked out again when they change. */
  unapproved?: string;
  /** The names that have lost what they held and still lack it, with the time, oldest first. */
  lost: Map<string, number>;
  /** The same, as far as the status tells of the controller before this one. */
  lostEarlier: { count: number; at: number };
  lastWithdrawals: HoldStatus['lastWithdrawals'];
  /** While there is a hold: how many targets were served when it began. */
  heldAt?: number;
  /**
   * How many targets the last spec that was reported on had. A controller may have served those of
   * a mistaken spec and died before it could record a hold, and they must not raise the allowance.
   */
  servedBefore?: number;
}

export function brakeOf(object: DeliveringObject, kind?: BrakeOptions): Brake {
  const { metadata, status } = object;
  const noted = /^(\d+) of (\d+)$/.exec(metadata.annotations?.[ANNOTATIONS.held] ?? '');
  const { count = Number(noted?.[1] ?? 0), at = '' } = status?.lastWithdrawals ?? {};
  return {
    noun: kind?.noun,
    served: new Set(),
    losing: new Map(),
    countedAs: new Map(),
    underWay: new Set(),
    approved: new Set(),
    lost: new Map(),
    lostEarlier: { count: noted ? Number(noted[1]) : count, at: Date.parse(at) || 0 },
    lastWithdrawals: status?.lastWithdrawals,
    heldAt: noted ? Number(noted[2]) : status?.heldWithdrawals?.served,
    servedBefore:
      status?.observedGeneration === metadata.generation ? undefined : kind?.matched(object),
  };
}

export const lostCount = ({ lost, lostEarlier }: Brake) => lost.size + lostEarlier.count;

/** The value of the annotation that carries a hold over a restore, which drops the status. */
export const noteOfHold = (brake: Brake) =>
  brake.heldAt === undefined ? undefined : `${lostCount(brake)} of ${brake.heldAt}`;

export interface ContentHold {
  /** The plans that it holds back. */
  held: Map<string, Planned>;
  /** The version of the observation whose content someone has approved. */
  approved?: string;
}

/** All collections but `halted` hold the keys of workloads. */
export interface Pace {
  workloads: Set<string>;
  /** The restarts whose content is in place, oldest first. */
  owed: Map<string, Owed>;
  /** Those of them that count against `maxConcurrent`, and whose write the watch has yet to show. */
  admitted: Set<string>;
  rolling: Map<string, Planned>;
  /** Those of them that are not available again in time, and have no newer change to try. */
  broken: Map<string, Planned>;
  /** The sources that they were restarted for, as `kind/name`. */
  halted: Set<string>;
  /** The broken ones that someone has approved. */
  forgiven: Set<string>;
}

export interface Owed {
  planned: Planned;
  restart: Restart;
  intent: string;
  /** When it was first owed, and when its sources last changed, on the clock of `performance.now`. */
  firstAt: number;
  changedAt: number;
}

export const emptyPace = (): Pace => ({
  workloads: new Set(),
  owed: new Map(),
  admitted: new Set(),
  rolling: new Map(),
  broken: new Map(),
  halted: new Set(),
  forgiven: new Set(),
});

export interface Approvals {
  last?: string;
  /** The annotation, if this pass has used it. It may approve several holds at once. */
  used?: string;
}
