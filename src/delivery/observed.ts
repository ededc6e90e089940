import type { Placement } from '../api/placements.ts';
import type { Outcome } from '../controller/status.ts';
import type { MirrorState } from '../kube/mirror.ts';
import type { Plan, Target } from './change.ts';
import type { Totals } from './totals.ts';

/** An object's targets, and what they should hold. Events keep it current, one target at a time. */
export interface Observed<W = unknown> {
  /** Everything that is a target, or may hold something of the object's. */
  targets(): Iterable<Target>;
  /**
   * Compares one target with what it should hold. It does no I/O, and takes the same time however
   * many other targets there are. `wasInOrder` is whether the target had all that is wanted now,
   * before someone else changed it. It returns nothing for what is none of the object's business.
   */
  plan(target: Target, wasInOrder: boolean): Plan<W> | undefined;
  /** Returns `outdated` if it found that the target has changed since it was planned. */
  write(write: W): Promise<'outdated' | void>;
  /** The outcome, less the problems of sources and targets, which the engine adds. */
  summarize(totals: Totals): Outcome;
  placements?: WatchedPlacement[];
  waves?: Waves;
  /** What is known of the new content by asking others. Call `invalidate` when that changes. */
  check?: { pending?: boolean; refusal?: string };
  /** For an object that restarts workloads. */
  pacing?: { settle: number; maxConcurrent?: number | string };
  /** What the wanted content depends on, besides the spec and the sources. */
  version?: string;
  /** When to observe again, for what no watch tells. */
  due?: number;
}

/** A placement of the present spec or of an earlier one, with the watches on it. */
export interface WatchedPlacement {
  placement: Placement;
  /** Whether the present spec asks for it. */
  wanted: boolean;
  /** Why the object may not go there. */
  barred?: string;
  /** Whether its namespace's labels cannot be read, so that nothing there is planned. */
  labelsUnknown?: boolean;
  /** None where the namespace is gone. */
  mirrors: MirrorState[];
  /** Whether they had all answered, if only with an error, when the targets were observed. */
  answered: boolean;
  /** Whether one had shown by then that the object has its grants there. */
  granted: boolean;
}

export interface Waves {
  /** A keyed digest of the wanted content, and of what the waves choose. */
  revision: string;
  /** One for each wave. */
  soaks: number[];
  /** When the first token in the wanted content runs out. */
  expires: number;
}
