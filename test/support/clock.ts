import { renameSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { fileWith } from '../../sandbox/process.ts';
import { Manager } from '../../src/controller/manager.ts';
import { Metrics } from '../../src/controller/metrics.ts';
import { clusterOf } from '../../src/delivery/cluster.ts';
import { KINDS } from '../../src/kinds/index.ts';

const SETTINGS = { clusterDomain: 'cluster.local', allowsTokenHost: () => false, proxies: {} };
const ignore = () => undefined;

/**
 * Runs one kind, or a list of them, in this process, under the controller's RBAC, on a clock that is `clock.offset`
 * ahead. Returns its stop.
 */
export async function runOnClock(keyward, resource, clock, server) {
  const chosen = KINDS.filter((kind) => [resource].flat().includes(kind.resource));
  const kinds = await Promise.all(chosen.map((kind) => kind.load()));
  const signal = new AbortController();
  const running = new Manager({
    install: { namespace: keyward.namespace, features: chosen.map(({ feature }) => feature) },
    client: await keyward.cluster.clientFor({ token: await keyward.token() }, server),
    log: { debug: ignore, info: ignore, warn: ignore },
    metrics: new Metrics(),
    start(runtime) {
      const cluster = clusterOf(runtime, SETTINGS);
      return kinds.map(({ run }) => run(cluster).start());
    },
    now: () => Date.now() + clock.offset,
  }).run(signal.signal);
  const stop = () => {
    signal.abort();
    return running;
  };
  onTestFinished(stop);
  return stop;
}

/** Starts the `keyward` program as the controller. `setClock` puts its wall clock ahead or back. */
export async function spawnOnClock(keyward) {
  const offset = fileWith('0');
  const preload = `const { now } = Date;
Date.now = () => now() + Number(require('node:fs').readFileSync(${JSON.stringify(offset)}));`;
  const env = { NODE_OPTIONS: `--require=${fileWith(preload, 'clock.cjs')}` };
  const controller = await keyward.controller([], undefined, env);
  const stop = () => controller.stop();
  onTestFinished(stop);
  return { stop, setClock: (ahead) => renameSync(fileWith(String(ahead)), offset) };
}
