import { cpus, totalmem } from 'node:os';
import { cleanUpOnSignals } from '../sandbox/process.ts';
import { auditBench } from './audit.ts';
import { bundlesBench } from './bundles.ts';
import { diffBench } from './diff.ts';
import { encryptionBench } from './encryption.ts';
import { eventsBench } from './events.ts';
import { footprintBench } from './footprint.ts';
import { identitiesBench } from './identities.ts';
import { nodesBench } from './nodes.ts';
import { objectsBench } from './objects.ts';
import { releaseBench } from './release.ts';
import { restartsBench } from './restarts.ts';
import { sharingBench } from './sharing.ts';
import { sizeBench } from './size.ts';
import { startupBench } from './startup.ts';
import { tokensBench } from './tokens.ts';
import { workloadsBench } from './workloads.ts';

const BENCHMARKS = new Map([
  ['nodes', nodesBench],
  ['workloads', workloadsBench],
  ['sharing', sharingBench],
  ['release', releaseBench],
  ['restarts', restartsBench],
  ['identities', identitiesBench],
  ['tokens', tokensBench],
  ['events', eventsBench],
  ['footprint', footprintBench],
  ['objects', objectsBench],
  ['diff', diffBench],
  ['bundles', bundlesBench],
  ['encryption', encryptionBench],
  ['audit', auditBench],
  ['startup', startupBench],
  ['size', sizeBench],
]);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...BENCHMARKS.keys()];
if (!names.every((name) => BENCHMARKS.has(name))) {
  console.error(`choose among: ${[...BENCHMARKS.keys()].join(', ')}`);
  process.exit(2);
}
cleanUpOnSignals();
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of names) {
  console.log(`\n${name}`);
  await BENCHMARKS.get(name)?.();
}
