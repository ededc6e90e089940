import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Applier } from './applier.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** 2,000 writes, of which the one with this index takes `duration(index)` milliseconds. */
function applying(duration) {
  const run = (key) => new Promise((done) => setTimeout(done, duration(Number(key))));
  const applier = new Applier({ run, ended: () => undefined }, new AbortController().signal);
  for (let index = 0; index < 2000; index++) applier.add(String(index), {}, false);
  applier.start();
  return applier;
}

test.for([
  { server: 'quick', duration: () => 80 },
  { server: 'slow', duration: () => 200 },
  { server: 'hanging at first', duration: (index) => (index < 32 ? 1400 : 80) },
])('the backlog foretells the rest of the writes to a $server server', async ({ duration }) => {
  const applier = applying(duration);
  await vi.advanceTimersByTimeAsync(1400);
  const [foretold, from] = [applier.backlog, performance.now()];
  while (applier.busy) await vi.advanceTimersToNextTimerAsync();
  expect(foretold / (performance.now() - from)).toBeCloseTo(1, 1);
  expect(applier.backlog).toBe(0);
});

test('the slow end of one burst does not count in the backlog of the next', async () => {
  const applier = applying((index) => (index < 1900 ? 80 : 900));
  while (applier.busy) await vi.advanceTimersToNextTimerAsync();
  for (let index = 0; index < 1032; index++) applier.add(String(index), {}, false);
  applier.start();
  expect(applier.backlog).toBe(2 * 1000);
  await vi.advanceTimersByTimeAsync(80);
  expect(applier.backlog).toBe((80 / 32) * (1000 - 32));
});

test('there is a backlog before the first write has finished', () => {
  expect(applying(() => 80).backlog).toBe(2 * (2000 - 32));
});

/** Writes that time out after 30 seconds where `hangs(index)`, and take 20 ms otherwise. */
function counting(hangs) {
  const writes = { inFlight: 0, most: 0, done: 0 };
  const run = async (key) => {
    writes.most = Math.max(writes.most, ++writes.inFlight);
    const stuck = hangs(Number(key));
    await new Promise((done) => setTimeout(done, stuck ? 30_000 : 20));
    writes.inFlight--;
    if (!stuck) writes.done++;
  };
  const applier = new Applier({ run, ended: () => undefined }, new AbortController().signal);
  for (let index = 0; index < 300; index++) applier.add(String(index), {}, false);
  applier.start();
  return writes;
}

test('a server that stalls gets fewer writes, and all of them again once it is back', async () => {
  let stalled = true;
  const writes = counting(() => stalled);
  await vi.advanceTimersByTimeAsync(65_000);
  expect(writes.most).toBeLessThanOrEqual(48);
  expect(writes.inFlight).toBeLessThanOrEqual(12);
  stalled = false;
  await vi.advanceTimersByTimeAsync(5000);
  expect(writes.done).toBeGreaterThan(200);
});

test.for([
  { where: 'at the start', hangs: (index) => index < 200 },
  { where: 'at both ends', hangs: (index) => index < 100 || index >= 200 },
  { where: 'all over', hangs: (index) => index % 3 > 0 },
])('targets that hang $where do not hold up the others', async ({ hangs }) => {
  const writes = counting(hangs);
  await vi.advanceTimersByTimeAsync(15_000);
  expect(writes.done).toBe(100);
});
