import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../sandbox/cluster.ts';
import { Installation } from '../../sandbox/installation.ts';
import { mountSecret } from '../../sandbox/kubelet-stand-in.ts';
import { output } from '../../sandbox/process.ts';
import {
  NODE_PULL_SECRETS as POOLS,
  SHARED_SECRETS as SHS,
  WORKLOAD_PULL_SECRETS as WPS,
} from '../../src/api/kinds.ts';
import { refOf, typeMeta } from '../../src/base/resource.ts';
import { HOUR, MINUTE, SECOND } from '../../src/base/time.ts';
import { SECRETS } from '../../src/kube/resources.ts';
import { spawnOnClock } from '../support/clock.ts';
import { inspect } from '../support/copies.ts';
import { auth, poolOfOne, poolSpec, REGISTRY } from '../support/pools.ts';
import { expectNoLeak, login } from '../support/rules.ts';
import { pair, reports, rollsOf, TLS, workload } from '../support/sharing.ts';
import { admissionWebhook } from '../support/webhook.ts';

let cluster, admin, keyward, controller, see;

beforeAll(async () => {
  cluster = await Cluster.start();
  [admin, see] = [cluster.admin, inspect(cluster)];
  keyward = await Installation.into(cluster);
  await see.namespaces(['infra', 'a', 'b', 'dev-a', 'prod-a']);
  await restart();
});
afterAll(() => cluster.stop());

async function restart(whileDown = () => undefined) {
  await controller?.stop();
  await whileDown();
  controller = await keyward.controller();
}

const own = (name) => `keyward-system/${name}`;
const get = (resource, key) => admin.get(resource, refOf(key));
const becomes = (name, reason, words) => reports(keyward, SHS, own(name), reason, words);
const specOf = (name, rest) => ({
  source: { namespace: 'infra', name },
  namespaces: { names: ['a', 'b'] },
  ...rest,
});

async function share(name, rest) {
  await cluster.secret(`infra/${name}`, pair(1), TLS);
  const grants = await keyward.create(SHS, own(name), specOf(name, rest));
  await becomes(name, 'Ready');
  return grants;
}

async function remove(resource, key) {
  await admin.delete(resource, refOf(key));
  await expect.poll(() => get(resource, key)).toBeUndefined();
}

describe('nothing is taken away before its replacement is accepted', () => {
  const retyped = (name, rest) =>
    keyward.declare(SHS, own(name), specOf(name, { target: { type: 'Opaque' }, ...rest }));
  const uids = (name) =>
    Promise.all(['a', 'b'].map(async (at) => (await get(SECRETS, `${at}/${name}`))?.metadata.uid));
  const approve = (name) =>
    output(cluster.keyward(['approve', `shs/${name}`, '-n', 'keyward-system']));

  test('a change of type counts as a loss, and is tried before the copy is deleted', async () => {
    await share('typed');
    const before = await uids('typed');
    onTestFinished(() => cluster.kubectl(['delete', 'validatingwebhookconfiguration', 'judge']));
    let refuses = true;
    using _policy = await admissionWebhook(cluster, ({ operation }) =>
      refuses && operation === 'CREATE' ? { code: 403, message: 'no new Secrets' } : undefined,
    );
    await retyped('typed', { maxWithdrawals: 0 });
    await becomes('typed', 'WithdrawalHeld');
    await approve('typed');
    await becomes('typed', 'RequestFailed', 'no new Secrets');
    expect(await uids('typed')).toEqual(before);

    refuses = false;
    await becomes('typed', 'Ready');
    expect((await get(SECRETS, 'a/typed')).type).toBe('Opaque');
  });

  test("the controller's token can do nothing but try under the trial's name", async () => {
    const stolen = await cluster.clientFor({ token: await keyward.token() });
    const labels = { 'app.kubernetes.io/managed-by': 'keyward' };
    const secret = { metadata: { namespace: 'a', name: 'keyward-dry-run', labels } };
    await expect(stolen.apply(SECRETS, secret)).rejects.toThrow('only for dry runs');
  });

  test('a live copy stays with the object that serves it, and diff says so', async () => {
    const spec = (stage, pattern) => ({
      source: { namespace: 'infra', name: stage },
      target: { name: 'db' },
      namespaces: { patterns: [pattern] },
    });
    for (const stage of ['dev', 'prod']) {
      await cluster.secret(`infra/${stage}`, pair(stage));
      await keyward.create(SHS, own(stage), spec(stage, `${stage}-*`));
      await becomes(stage, 'Ready');
      // Ages are in whole seconds, and dev must be the older.
      const created = Date.parse((await get(SHS, own(stage))).metadata.creationTimestamp);
      await expect.poll(() => Date.now()).toBeGreaterThan(created + SECOND);
    }
    const wide = { ...typeMeta(SHS), metadata: refOf(own('dev')), spec: spec('dev', '*-a') };
    const { stdout } = await cluster.keyward(['diff', '-f', '-'], JSON.stringify(wide));
    expect(stdout).toContain('it belongs to SharedSecret/keyward-system/prod');

    await keyward.create(SHS, own('dev'), wide.spec);
    await becomes('dev', 'Conflict', 'SharedSecret/keyward-system/prod');
    await restart(() => admin.delete(SECRETS, refOf('prod-a/db')));
    await expect.poll(() => cluster.secretData('prod-a/db')).toEqual(pair('prod'));
  });

  test("a held withdrawal keeps a Mounted node's login over a reboot", async () => {
    const rest = { delivery: 'Mounted', maxWithdrawals: 0, withdrawAfter: '0s' };
    const { host } = await poolOfOne(keyward, 'mounted', rest);
    const aggregate = { namespace: 'keyward-system', name: 'keyward-pull-secrets' };
    using _kubelet = await mountSecret(cluster, host, aggregate);
    const agent = keyward.agent(host);
    await reports(keyward, POOLS, 'mounted', 'Ready');
    await restart(() => admin.delete(SECRETS, refOf('infra/mounted')));
    await expect
      .poll(async () => (await get(POOLS, 'mounted')).status.heldWithdrawals)
      .toMatchObject({ count: 1 });
    // A second pool shows that the aggregate has been looked at since.
    await cluster.secret('infra/second', auth('2'));
    await keyward.create(POOLS, 'second', poolSpec('second', ['second'], rest));
    await expect
      .poll(async () => Object.keys((await admin.get(SECRETS, aggregate)).data))
      .toEqual(['infra_mounted', 'infra_second']);

    await agent.stop('SIGKILL');
    rmSync(host.authFile);
    keyward.agent(host);
    await expect.poll(() => host.logins()).toEqual({ [REGISTRY]: login('1') });
  });
});

test('a source does not come back from its own copy, across kinds', async () => {
  await cluster.secret('infra/reg', auth('1'), 'kubernetes.io/dockerconfigjson');
  const at = { withdrawAfter: '1h' };
  await keyward.create(SHS, own('home'), { source: { namespace: 'infra', name: 'reg' }, ...at });
  await becomes('home', 'Ready');
  const spread = { sources: [{ name: 'reg' }], namespaces: { names: ['a', 'infra'] }, ...at };
  await keyward.create(WPS, own('reg'), spread);
  await expect.poll(() => see.logins('a/reg')).toBeDefined();

  await restart(() => admin.delete(SECRETS, refOf('infra/reg')));
  await becomes('home', 'SecretError', 'it does not exist');
  await reports(keyward, WPS, own('reg'), 'Conflict', 'in a circle');
  expect(await get(SECRETS, 'infra/reg')).toBeUndefined();
});

describe('restarts follow content', () => {
  const restarting = (name, rest) => ({ restart: [{ kind: 'Deployment', name }], ...rest });
  const rolls = (name) => rollsOf(admin, 'Deployment', `a/${name}`);
  const renew = async (name, version) => {
    await cluster.secret(`infra/${name}`, pair(version), TLS);
    await keyward.wait(SHS, own(name));
  };

  test('an object that is restored, or suspended, deleted and applied again, rolls nothing', async () => {
    await workload(admin, 'Deployment', 'a/restored');
    const spec = specOf('restored', restarting('restored'));
    await share('restored', spec);
    await renew('restored', 2);

    await restart(async () => {
      const { metadata, status } = await get(SHS, own('restored'));
      await admin.patch(SHS, metadata, { metadata: { finalizers: null } });
      await remove(SHS, own('restored'));
      const { namespace, name, annotations, finalizers } = metadata;
      await admin.create(SHS, { metadata: { namespace, name, annotations, finalizers }, spec });
      const saved = { ...status, conditions: [{ ...status.conditions[0], reason: 'Restored' }] };
      await admin.patch(SHS, metadata, { status: saved }, { subresource: 'status' });
    });
    await becomes('restored', 'Ready');
    expect(await rolls('restored')).toBe(1);

    await keyward.declare(SHS, own('restored'), { ...spec, suspend: true });
    await becomes('restored', 'Suspended');
    await remove(SHS, own('restored'));
    await keyward.declare(SHS, own('restored'), spec);
    await becomes('restored', 'Ready');
    expect(await rolls('restored')).toBe(1);
    await renew('restored', 3);
    expect(await rolls('restored')).toBe(2);
  });

  test('a source that returns with a new value rolls them, after a restart of the controller too', async () => {
    await workload(admin, 'Deployment', 'a/back');
    await share('back', restarting('back', { withdrawAfter: '0s', maxWithdrawals: '100%' }));
    for (const [version, rolled] of [
      [1, 0],
      [2, 1],
    ]) {
      await admin.delete(SECRETS, refOf('infra/back'));
      await expect.poll(() => get(SECRETS, 'a/back')).toBeUndefined();
      await restart();
      await renew('back', version);
      expect(await rolls('back')).toBe(rolled);
    }
  });
});

describe('on a clock that jumps', () => {
  beforeAll(() => controller.stop());

  // A watch that is open outlives its grant, and only the deletion is refused. A new one is refused too.
  test.for(['open', 'new'])(
    'a copy whose grant went with its namespace stays on record, and the object unready (%s watch)',
    async (name) => {
      const first = await spawnOnClock(keyward);
      const grants = await share(name);
      if (name === 'new') await first.stop();
      await keyward.revoke(grants.filter(({ metadata }) => metadata.namespace === 'b'));
      await keyward.declare(SHS, own(name), specOf(name, { namespaces: { names: ['a'] } }));
      const { setClock } = name === 'new' ? await spawnOnClock(keyward) : first;
      // 0.2.0 has no such advice, and with a new watch must get as far as its fault.
      await becomes(name, 'AccessDenied', name === 'open' ? 'keyward prune' : '');

      const { observedSources } = (await get(SHS, own(name))).status;
      setClock(10 * MINUTE);
      await cluster.secret(`infra/${name}`, pair(2), TLS);
      await expect.poll(() => cluster.secretData(`a/${name}`)).toEqual(pair(2));
      await expect
        .poll(() => get(SHS, own(name)))
        .not.toMatchObject({ status: { observedSources } });
      const { metadata, status } = await get(SHS, own(name));
      expect(metadata.annotations['keyward.dev/placements']).toContain('"b"');
      expect(status.strandedPlacements).toBe(1);
      await becomes(name, 'AccessDenied', 'keyward prune');
    },
  );

  test('a step back holds up no repair', async () => {
    const { setClock } = await spawnOnClock(keyward);
    await share('repaired');
    for (const hours of [0, 1, 2]) {
      setClock(-hours * HOUR);
      await admin.delete(SECRETS, refOf('a/repaired'));
      await expect.poll(() => cluster.secretData('a/repaired')).toEqual(pair(1));
    }
    await becomes('repaired', 'Ready');
  });
});

test('nothing leaked', () => expectNoLeak(cluster));
