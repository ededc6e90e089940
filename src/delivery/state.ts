import type { DeliveringObject } from '../api/schema.ts';
import type { Source } from '../sources/source.ts';
import type { Backoff } from './backoff.ts';
import type { Target } from './change.ts';
import { type Inventory, inventoryOf } from './inventory.ts';
import { emptyJournal, type Journal } from './journal.ts';
import type { Observed } from './observed.ts';
import {
  type Approvals,
  type Brake,
  type BrakeOptions,
  brakeOf,
  type ContentHold,
  emptyPace,
  type Pace,
} from './rules/memory.ts';
import { type Rollout, rolloutOf } from './rules/rollout.ts';
import type { OtherTakers } from './takers.ts';
import { Totals } from './totals.ts';

/** What lasts from one pass over an object to the next. Its maps are keyed by `subjectOf`. */
export interface State {
  /** As last read or written. */
  object: DeliveringObject;
  observation?: Observation;
  /** Whether something has happened that the observation does not follow by itself. */
  outdated: boolean;
  /** The targets to plan in the next pass. */
  dirty: Map<string, Target>;
  targets: Map<string, TargetState>;
  /** The targets that wait for a time, and the first of those times. */
  waiting: Map<string, number>;
  nextDue: number;
  /** The targets that hold something which no longer belongs there. */
  leftovers: Map<string, Target>;
  totals: Totals;
  inventory: Inventory;
  // What the rules in `limit` remember.
  brake: Brake;
  content: ContentHold;
  rollout: Rollout;
  pace: Pace;
  approvals: Approvals;
  journal: Journal;
  /** The wall clock at the last pass. */
  lastPassAt: number;
  /** Since when the status has been put off, on the clock of `performance.now`. */
  busySince?: number;
}

export interface Observation {
  object: DeliveringObject;
  sources: Source<unknown>[];
  observed: Observed;
  /** Changes when the wanted content may have. A write within one version is a repair. */
  version: string;
  /** Whether every watch had answered. */
  complete: boolean;
  /** How many places cannot be watched now. The brake counts each as about to lose its copy. */
  unseen: number;
  otherTakers?: OtherTakers;
  due: number;
}

/** What the steps of one pass go by. */
export interface Pass {
  state: State;
  observation: Observation;
  now: number;
  /** The same moment on the clock of `performance.now`, which never steps back. */
  uptime: number;
}

export interface TargetState {
  target: Target;
  /** The version at which it was last in order. */
  inOrderAt?: string;
  backoff?: Backoff;
}

export function stateOf(object: DeliveringObject, brake?: BrakeOptions): State {
  const { status } = object;
  return {
    object,
    outdated: true,
    dirty: new Map(),
    targets: new Map(),
    waiting: new Map(),
    nextDue: Infinity,
    leftovers: new Map(),
    totals: new Totals(),
    inventory: inventoryOf(object),
    brake: brakeOf(object, brake),
    content: { held: new Map(), approved: status?.approvedContent },
    rollout: rolloutOf(status?.rollout),
    pace: emptyPace(),
    approvals: { last: status?.lastApproval },
    journal: emptyJournal(),
    lastPassAt: 0,
  };
}
