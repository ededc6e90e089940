import { WriteWindow } from '../kube/write-window.ts';
import type { Change } from './change.ts';

/**
 * The most writes in flight. `moving` leaves out those that hang, and `all` includes them. Targets
 * that failed before get half of `all`.
 */
const SLOTS = { moving: 32, all: 256 };
/** A large write takes several slots, which bounds the memory in flight. */
const SLOT_BYTES = 64 * 1024;
/** The fewest milliseconds assumed for a write: the first ones, on an idle server, are too fast. */
const BEST_PACE = 2;

export interface Work {
  /** It does not throw. */
  run(key: string, change: Change): Promise<void>;
  /** The key is no longer in flight. What was added for it meanwhile was dropped. */
  ended(key: string): void;
}

/**
 * Carries out changes many at a time, one for each key. Targets that hang or fail do not hold up
 * the others, and a server that stalls gets fewer writes.
 */
export class Applier {
  readonly #work: Work;
  readonly #signal: AbortSignal;
  readonly #waiting = {
    fresh: new Map<string, Change>(),
    retries: new Map<string, Change>(),
  };
  readonly #inFlight = new Set<string>();
  readonly #window = new WriteWindow(SLOTS.moving, () => this.start());
  /** By all writes in flight, whether they move or hang. */
  #usedSlots = 0;
  /** How long the last writes of the present burst took, and how many those are. */
  #pace = { latency: 0, writes: 0 };

  constructor(work: Work, signal: AbortSignal) {
    this.#work = work;
    this.#signal = signal;
  }

  /** How many milliseconds the changes that wait will take, at the pace of the last ones. */
  get backlog(): number {
    return this.#waiting.fresh.size * Math.max(this.#pace.latency / SLOTS.moving, BEST_PACE);
  }

  get busy(): boolean {
    return this.#inFlight.size > 0;
  }

  /**
   * Takes the place of whatever was waiting for this key. A key in flight is planned again
   * afterwards, so it takes nothing.
   */
  add(key: string, change: Change, failedBefore: boolean): void {
    if (!this.#inFlight.has(key))
      this.#waiting[failedBefore ? 'retries' : 'fresh'].set(key, change);
  }

  cancel(key: string): void {
    this.#waiting.fresh.delete(key);
    this.#waiting.retries.delete(key);
  }

  start(): void {
    this.#startFrom(this.#waiting.fresh, SLOTS.all);
    this.#startFrom(this.#waiting.retries, SLOTS.all / 2);
  }

  #startFrom(waiting: Map<string, Change>, slots: number): void {
    // One iterator for all: a new one would walk over every deleted entry again.
    const inOrder = waiting.entries();
    while (!this.#signal.aborted && this.#usedSlots < slots) {
      const index = this.#window.next(waiting.size);
      if (index === undefined) return;
      const entry = (index === 0 ? inOrder : waiting.entries().drop(index)).next().value;
      if (!entry) return;
      waiting.delete(entry[0]);
      void this.#carryOut(...entry);
    }
  }

  async #carryOut(key: string, change: Change): Promise<void> {
    const slots = 1 + Math.floor((change.size ?? 0) / SLOT_BYTES);
    const [end, startedAt] = [this.#window.begin(slots), performance.now()];
    this.#inFlight.add(key);
    this.#usedSlots += slots;
    await this.#work.run(key, change);
    this.#inFlight.delete(key);
    this.#work.ended(key);
    this.#usedSlots -= slots;
    const hung = end();
    if (!hung) this.#notePace(performance.now() - startedAt);
    this.start();
  }

  #notePace(duration: number): void {
    const writes = Math.min(this.#pace.writes + 1, SLOTS.moving);
    const latency = this.#pace.latency + (duration - this.#pace.latency) / writes;
    // A burst's last writes meet the agents' reports, and would make the next burst look slow.
    const isOver = this.#waiting.fresh.size === 0;
    this.#pace = isOver ? { latency: 0, writes: 0 } : { latency, writes };
  }
}
