import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DeadlineError } from './errors.ts';
import { WatchStream } from './watch-stream.ts';
import { WatchTraffic } from './watch-traffic.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

test.for([
  { watches: 300, longest: 50 },
  { watches: 700, longest: 95 },
  { watches: 1000, longest: 275 },
  { watches: 2000, longest: 275 },
])('$watches watches that begin together are renewed evenly', ({ watches, longest }) => {
  const traffic = new WatchTraffic();
  traffic.byName = watches;
  const [due, lifetimes, perMinute] = [Array(watches).fill(0), new Set(), Array(15).fill(0)];
  for (let second = 0; second < 15 * 60; second++, vi.advanceTimersByTime(1000)) {
    for (const index of due.keys().filter((one) => due[one] === second)) {
      const lifetime = traffic.lifetime(index / watches, true);
      lifetimes.add(lifetime);
      due[index] += lifetime;
      if (second > 0) perMinute[Math.floor(second / 60)]++;
    }
  }
  expect(Math.max(...perMinute)).toBeLessThan(500);
  expect(Math.max(...lifetimes)).toBeLessThanOrEqual(longest);
  expect(traffic.lifetime(0.1, false)).toBeLessThanOrEqual(50);
});

test.for([
  { events: [], after: 275 },
  { events: ['BOOKMARK'], after: 75 },
])(
  'a long watch that sent $events is frozen after $after s of silence',
  async ({ events, after }) => {
    const body = new PassThrough();
    const failed = vi.fn();
    new WatchStream(body, 270_000, () => undefined).ended.catch(failed);
    for (const type of events) body.write(`${JSON.stringify({ type, object: {} })}\n`);
    await new Promise(setImmediate);
    await vi.advanceTimersByTimeAsync(after * 1000 - 1);
    expect(failed).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect(failed).toHaveBeenCalledWith(expect.any(DeadlineError));
    expect(body.destroyed).toBe(true);
  },
);
