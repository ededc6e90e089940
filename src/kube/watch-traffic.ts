import pLimit, { type LimitFunction } from 'p-limit';
import { SECOND } from '../base/time.ts';

/** Requests at one time. Tenants have a share each, so that one who is throttled stops no other. */
const AT_ONCE = { all: 24, tenant: 8 };

/**
 * How often, in seconds, a watch on one name is renewed. The more of them there are the longer it
 * gets, which keeps renewals under 500 a minute up to 2,250 watches. The longest stays below the
 * five minutes at which the alert KeywardWatchStale fires. Each divides the next, so a watch that
 * began while there were fewer is renewed early only within the first minute and a half.
 */
const PERIODS = [45, 90, 270] as const;
const RENEWALS_A_SECOND = 8;

/** A watch is found frozen at least this long after the freeze. One heard since then works. */
const QUIET = 5 * SECOND;

/** The shortest time, in seconds, for which a watch is opened. */
export const SHORTEST_WATCH = 5;

/** Lets a few requests go at a time. */
class Turns {
  readonly #all = pLimit(AT_ONCE.all);
  readonly #tenants = new Map<string, { limit: LimitFunction; requests: number }>();

  async take<T>(tenant: string, request: () => Promise<T>): Promise<T> {
    const share = this.#tenants.get(tenant) ?? { limit: pLimit(AT_ONCE.tenant), requests: 0 };
    this.#tenants.set(tenant, share);
    share.requests++;
    try {
      return await share.limit(() => this.#all(request));
    } finally {
      if (--share.requests === 0) this.#tenants.delete(tenant);
    }
  }
}

export interface OpenWatch {
  /** When it was opened or last brought something, on the clock of `performance.now`. */
  activeAt: number;
  /** Whether it could be frozen for more than a minute before that showed. */
  isLong: boolean;
  drop(): void;
}

/** What all the watches on one API server share, so that together they do not overwhelm it. */
export class WatchTraffic {
  readonly lists = new Turns();
  /** Apart from the lists, or a watch would wait behind all of them while its version grew old. */
  readonly openings = new Turns();
  readonly open = new Set<OpenWatch>();
  /** How many watches there are on single names, open or not. */
  byName = 0;
  /** When a connection or a working watch last broke, as they do when the server restarts. */
  brokeAt = -Infinity;

  /**
   * The seconds until a watch is due for renewal. Its `phase`, from 0 to 1, is its place in the
   * period, so watches that began together do not all end together.
   */
  lifetime(phase: number, byName: boolean): number {
    const needed = byName ? this.byName / RENEWALS_A_SECOND : 0;
    const period = PERIODS.find((seconds) => seconds >= needed) ?? Math.max(...PERIODS);
    const left = period - ((performance.now() / SECOND + phase * period) % period);
    return Math.round(left < SHORTEST_WATCH ? left + period : left);
  }

  /** What froze one stream has probably frozen others, whose own end may be minutes away. */
  dropQuietWatches(): void {
    const now = performance.now();
    for (const watch of this.open) if (now - watch.activeAt > QUIET && watch.isLong) watch.drop();
  }
}
