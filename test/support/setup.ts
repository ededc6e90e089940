import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeScratchFolders } from '../../sandbox/process.ts';

fc.configureGlobal({ seed: Number(process.env.KEYWARD_SEED ?? 1), numRuns: 300 });

afterAll(removeScratchFolders);
