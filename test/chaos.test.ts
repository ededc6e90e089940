import { expect, test } from 'vitest';
import { runSeed } from '../chaos/runs.ts';

test('a short run of the fault suite', { timeout: 300_000 }, async () => {
  expect(await runSeed(1, 5)).toHaveLength(5);
});
