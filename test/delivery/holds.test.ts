import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authJson, Cluster } from '../../sandbox/cluster.ts';
import { Installation } from '../../sandbox/installation.ts';
import { certificate } from '../../sandbox/pki.ts';
import { output } from '../../sandbox/process.ts';
import { conditionOf } from '../../src/api/condition.ts';
import { SECRET_EXPORTS, SHARED_SECRETS as SHS } from '../../src/api/kinds.ts';
import { refOf, typeMeta } from '../../src/base/resource.ts';
import { HOUR, MINUTE } from '../../src/base/time.ts';
import { SECRETS } from '../../src/kube/resources.ts';
import { runOnClock } from '../support/clock.ts';
import { inspect } from '../support/copies.ts';
import { CONTENTS, FLEETS, fleetOf } from '../support/fleets.ts';
import { eventsOf, expectNoLeak } from '../support/rules.ts';
import { reports, rollsOf, TLS, workload } from '../support/sharing.ts';

let cluster, admin, keyward, controller, see;

beforeAll(async () => {
  cluster = await Cluster.start();
  [admin, see] = [cluster.admin, inspect(cluster)];
  keyward = await Installation.into(cluster);
  await see.namespaces(['infra']);
  await restart();
});
afterAll(() => cluster.stop());

async function restart(whileDown = () => undefined) {
  await controller?.stop();
  await whileDown();
  controller = await keyward.controller(['--metrics-address=127.0.0.1:0']);
}

const objectOf = ({ resource, key }) => admin.get(resource, refOf(key));
const becomes = ({ resource, key }, reason, words) =>
  reports(keyward, resource, key, reason, words);
const declare = (fleet, spec) => keyward.declare(fleet.resource, fleet.key, spec);

async function served(kind, name, size) {
  const fleet = fleetOf(keyward, kind, name);
  for (let index = 0; index < size; index++) await fleet.add(`${name}-${index}`);
  await fleet.source(CONTENTS.good);
  await keyward.create(fleet.resource, fleet.key, fleet.specFor());
  await becomes(fleet, 'Ready');
  return fleet;
}

describe('with only the required fields', () => {
  test('a mistyped selector is held, is told of everywhere, and outlasts a restore', async () => {
    const fleet = await served('shares', 'typo', 2);
    const mistyped = fleet.specFor({ tier: 'tpyo' });
    await see.namespaces(['tpyo-1', 'tpyo-2', 'tpyo-3'], { tier: 'tpyo' });
    const file = JSON.stringify({ ...typeMeta(SHS), metadata: refOf(fleet.key), spec: mistyped });
    expect((await cluster.keyward(['diff', '-f', '-'], file)).stdout).toContain(
      'typo-0/typo (held)',
    );

    await keyward.create(SHS, fleet.key, mistyped);
    const command = 'keyward approve sharedsecret/typo -n keyward-system';
    await becomes(fleet, 'WithdrawalHeld', command);
    expect(conditionOf((await objectOf(fleet)).status, 'Stalled').status).toBe('True');
    const waited = await cluster.keyward([
      'wait',
      'shs/typo',
      '-n',
      'keyward-system',
      '--timeout=0s',
    ]);
    expect([waited.code, waited.stderr]).toEqual([1, expect.stringContaining(command)]);
    expect((await cluster.keyward(['doctor'])).stdout).toContain('WithdrawalHeld');
    expect(await (await fetch(`${await controller.metricsUrl()}/metrics`)).text()).toMatch(
      /keyward_targets_held{.*name="typo",reason="WithdrawalHeld"} 2/,
    );
    const warnings = (await eventsOf(cluster, 'typo')).filter(({ type }) => type === 'Warning');
    expect(warnings).toMatchObject([{ message: expect.stringContaining(command) }]);

    await expect.poll(() => see.logins('tpyo-3/typo')).toBeDefined();
    await restart(async () => {
      const { namespace, name, annotations, finalizers } = (await objectOf(fleet)).metadata;
      await admin.patch(SHS, { namespace, name }, { metadata: { finalizers: null } });
      await admin.delete(SHS, { namespace, name });
      const metadata = { namespace, name, annotations, finalizers };
      await admin.create(SHS, { metadata, spec: mistyped });
    });
    await becomes(fleet, 'WithdrawalHeld');
    expect(await fleet.working()).toHaveLength(2);
    await output(cluster.keyward(command.split(' ').slice(1)));
    await becomes(fleet, 'Ready');
    expect(await fleet.working()).toEqual([]);
  });

  test('labels that go one by one stop at half', async () => {
    const fleet = await served('pulls', 'untagged', 4);
    for (const [index, target] of fleet.targets().entries()) {
      await fleet.relabel(target, null);
      if (index < 2) await expect.poll(fleet.working).not.toContain(target);
    }
    await becomes(fleet, 'WithdrawalHeld', '2 of 4 namespaces');
    expect(await fleet.working()).toEqual(['untagged-2', 'untagged-3']);
  });

  test('a blanked or mismatched certificate reaches no copy and rolls nothing', async () => {
    const [first, second] = await Promise.all(['/CN=1', '/CN=2'].map((name) => certificate(name)));
    const tls = ({ cert }, { key }) => ({ 'tls.crt': cert, 'tls.key': key });
    const share = { resource: SHS, key: 'keyward-system/cert' };
    const rolls = () =>
      Promise.all(['infra', 'web'].map((at) => rollsOf(admin, 'Deployment', `${at}/web`)));
    await see.namespaces(['web']);
    for (const at of ['infra', 'web']) await workload(admin, 'Deployment', `${at}/web`);
    await cluster.secret('infra/cert', tls(first, first), TLS);
    await keyward.create(SHS, share.key, {
      source: { namespace: 'infra', name: 'cert' },
      namespaces: { names: ['infra', 'web'] },
      restart: [{ kind: 'Deployment', name: 'web' }],
    });
    await becomes(share, 'Ready');

    await cluster.secret('infra/cert', tls({ cert: '' }, { key: '' }), TLS);
    await becomes(share, 'ContentHeld', 'every value is blank, so it is kept from 2 targets');
    await restart(() => cluster.secret('infra/cert', tls(second, first), TLS));
    await becomes(share, 'ContentHeld', 'no longer a certificate and its key');
    await cluster.secret('infra/cert', tls(first, first), TLS);
    await becomes(share, 'Ready');
    expect([await cluster.secretData('web/cert'), await rolls()]).toEqual([
      tls(first, first),
      [0, 0],
    ]);

    await cluster.secret('infra/cert', tls(second, first), TLS);
    await becomes(share, 'ContentHeld');
    await output(cluster.keyward(['approve', 'shs/cert', '-n', 'keyward-system']));
    await becomes(share, 'Ready');
    expect([await cluster.secretData('web/cert'), await rolls()]).toEqual([
      tls(second, first),
      [1, 1],
    ]);
  });

  test('a blanked value does not pass inside a template, and one that is meant is held once', async () => {
    const share = { resource: SHS, key: 'keyward-system/dsn' };
    const source = (user, password) => cluster.secret('infra/dsn', { user, password });
    const url = async () => (await cluster.secretData('dsn/dsn')).url;
    await see.namespaces(['dsn']);
    await source('shop', 'first');
    await keyward.create(SHS, share.key, {
      sources: [{ as: 'db', namespace: 'infra', name: 'dsn' }],
      template: { url: `db://\${db.user}:\${db.password|url}@orders` },
      target: { name: 'dsn' },
      namespaces: { names: ['dsn'] },
    });
    await becomes(share, 'Ready');

    await restart(() => source('shop', ''));
    await becomes(share, 'ContentHeld', 'the value of db.password is blank');
    expect(await url()).toBe('db://shop:first@orders');
    await output(cluster.keyward(['approve', 'shs/dsn', '-n', 'keyward-system']));
    await expect.poll(url).toBe('db://shop:@orders');
    await restart(() => source('other', ''));
    await expect.poll(url).toBe('db://other:@orders');
  });

  test('a pool with two sources does not take the last login of one that shares the first', async () => {
    const fleet = await served('pools', 'narrow', 1);
    const wide = { resource: fleet.resource, key: 'wide' };
    const second = (password) =>
      cluster.secret('infra/wide', authJson({ 'wide.example': password }));
    await second('user:first');
    const spec = fleet.specFor();
    const sources = [...spec.sources, refOf('infra/wide')];
    await keyward.create(wide.resource, wide.key, { ...spec, sources });
    await becomes(wide, 'Ready');

    await fleet.source(CONTENTS.noLogins);
    await becomes(wide, 'ContentHeld', 'no login is left for the pool narrow');
    await becomes(fleet, 'ContentHeld');
    expect(await fleet.working()).toEqual(['narrow-0']);
    await output(cluster.keyward(['approve', 'nodepullsecret/narrow']));
    await expect.poll(fleet.working).toEqual([]);
    await second('user:second');
    await keyward.wait(wide.resource, wide.key);
    for (const { resource, key } of [wide, fleet]) await admin.delete(resource, refOf(key));
    await expect.poll(() => admin.list(fleet.resource)).toEqual([]);
  });

  test("a pool's source that is broken, or deleted to be made again, costs no node its file", async () => {
    const fleet = await served('pools', 'lone', 1);
    await fleet.source(CONTENTS.cutShort);
    await becomes(fleet, 'SecretError', 'not a JSON object');
    expect((await objectOf(fleet)).status.withdrawals).toBeUndefined();
    await fleet.deleteSource();
    await becomes(fleet, 'SecretError', 'it does not exist');
    expect(await fleet.working()).toEqual(['lone-0']);
    await admin.delete(fleet.resource, refOf(fleet.key));
    await expect.poll(fleet.working).toEqual([]);
  });
});

describe.each(Object.keys(FLEETS))('%s, on a clock that runs ahead', (kind) => {
  const seed = Number(process.env.KEYWARD_SEED ?? 1);
  const shuffled = async (all) =>
    (await fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed, numRuns: 1 }))[0];
  const { resource, hasNoSource } = FLEETS[kind];
  const clock = { offset: 0 };
  let stop;

  /** Has a new controller look at the object, after every five minutes have run out. */
  async function later(fleet, step = 6 * MINUTE) {
    await stop?.();
    clock.offset += step;
    const status = { observedGeneration: 0 };
    if (fleet) await admin.patch(resource, refOf(fleet.key), { status }, { subresource: 'status' });
    stop = await runOnClock(keyward, resource, clock);
  }
  const isStalled = async (fleet) =>
    (await keyward.ready(resource, fleet.key)) &&
    conditionOf((await objectOf(fleet)).status, 'Stalled')?.status;

  beforeAll(() => controller.stop());

  test('one slip at a time leaves half working, widens nothing, and is not Ready', async () => {
    await later();
    const name = `slip-${kind}`;
    const fleet = await served(kind, name, 3 + (seed % 2));
    const [all, { label, specFor }] = [fleet.targets(), fleet];
    await fleet.add(`${name}-bystander`, 'other');
    const slips = Object.entries({
      'a mistyped value': () => declare(fleet, specFor({ [label]: `${name}x` })),
      'a mistyped key': () => declare(fleet, specFor({ [`${label}x`]: name })),
      // With its own grants, or admission would refuse the bystander whatever the controller chose.
      'a blank value': () => keyward.create(resource, fleet.key, specFor({ [label]: '' })),
      'labels that go': async () => {
        for (const target of await shuffled(all)) await fleet.relabel(target, null);
      },
      ...(!hasNoSource && {
        'a mistyped source': () => keyward.create(resource, fleet.key, specFor(undefined, 'tpyo')),
        'a deleted source': fleet.deleteSource,
        ...Object.fromEntries(
          ['noLogins', 'cutShort', 'blank', 'noKeys'].map((one) => [
            one,
            () => fleet.source(CONTENTS[one]),
          ]),
        ),
      }),
    });

    for (const [slip, make] of await shuffled(slips)) {
      await make();
      await expect.poll(() => isStalled(fleet), { message: slip }).toBe('True');
      await later(fleet);
      await expect.poll(() => isStalled(fleet), { message: slip }).toBe('True');
      const working = await fleet.working();
      expect(working.length, slip).toBeGreaterThanOrEqual(all.length / 2);
      expect(all, slip).toEqual(expect.arrayContaining(working));

      await fleet.source(CONTENTS.good);
      for (const target of all) await fleet.relabel(target, name);
      if (slip === 'a mistyped source' || slip === 'a blank value')
        await keyward.create(resource, fleet.key, specFor());
      else await declare(fleet, specFor());
      await expect
        .poll(() => keyward.ready(resource, fleet.key), { message: slip })
        .toMatchObject({ reason: 'Ready' });
      await expect.poll(fleet.working, { message: slip }).toEqual(all);
    }
    await expect(declare(fleet, specFor({ [label]: null }))).rejects.toThrow('matchLabels');
    await admin.delete(resource, refOf(fleet.key));
    await expect.poll(fleet.working).toEqual([]);
  });

  test('no ordinary change is held', async () => {
    await later();
    const name = `life-${kind}`;
    const fleet = await served(kind, name, 3);
    const changes = [
      () => fleet.add(`${name}-new`),
      () => fleet.relabel(`${name}-0`, null),
      () => Promise.all([1, 2].map((index) => fleet.remove(`${name}-${index}`))),
      ...(hasNoSource ? [] : ['oneLoginLess', 'oneKeyLess']).map(
        (one) => () => fleet.source(CONTENTS[one]),
      ),
    ];
    for (const change of [...(await shuffled(changes)), () => fleet.relabel(`${name}-new`, null)]) {
      // The controller that still runs may see the change, and must have forgotten the last one.
      clock.offset += 6 * MINUTE;
      await change();
      await later(fleet);
      await becomes(fleet, 'Ready');
    }
    await expect.poll(fleet.working).toEqual([]);
    expect((await eventsOf(cluster, name)).filter(({ reason }) => reason.endsWith('Held'))).toEqual(
      [],
    );
  });

  if (hasNoSource)
    test('what is held goes on being renewed', async () => {
      await later();
      const fleet = await served(kind, 'renewed', 2);
      const [secret] = await see.references('renewed-0/default');
      const token = async () =>
        (await admin.get(SECRETS, { namespace: 'renewed-0', name: secret })).data;
      const before = await token();
      await declare(fleet, fleet.specFor({ tier: 'tpyo' }));
      await becomes(fleet, 'WithdrawalHeld');
      await later(fleet, 24 * HOUR);
      await expect.poll(token).not.toEqual(before);
      await becomes(fleet, 'WithdrawalHeld');
    });
});

test('a slip in an export costs its takers nothing, and dropping one of them is not held', async () => {
  await controller.stop();
  const teams = ['taker-0', 'taker-1', 'taker-2'];
  const takers = teams.map((team) => ({ resource: SHS, key: `${team}/offered` }));
  const offer = { resource: SECRET_EXPORTS, key: 'infra/offer' };
  const good = { secrets: ['offered'], to: { selector: { matchLabels: { takes: 'yes' } } } };
  const clock = { offset: 0 };
  const run = () => runOnClock(keyward, [SHS, SECRET_EXPORTS], clock);
  const working = async () =>
    (await Promise.all(teams.map((team) => see.logins(`${team}/offered`)))).map(Boolean);
  await see.namespaces(teams, { takes: 'yes' });
  await cluster.secret('infra/offered', CONTENTS.good);
  await keyward.create(offer.resource, offer.key, good);
  for (const { key } of takers) await keyward.create(SHS, key, { source: refOf('infra/offered') });
  let stop = await run();

  /** Makes the change, and has a new controller look after the five minutes have run out. */
  async function change(spec, losers) {
    for (const taker of takers) await becomes(taker, 'Ready');
    await keyward.create(offer.resource, offer.key, spec);
    for (const taker of losers) await becomes(taker, 'NotAllowed');
    await expect.poll(() => keyward.ready(offer.resource, offer.key)).toBeDefined();
    await stop();
    clock.offset += 6 * MINUTE;
    stop = await run();
  }

  /** For each withdrawal that `diff` foresees for this file, whether it would be held. */
  async function heldInDiff({ resource, key }, spec) {
    const file = JSON.stringify({ ...typeMeta(resource), metadata: refOf(key), spec });
    const { stdout } = await cluster.keyward(['diff', '-f', '-', '-o', 'json'], file);
    return JSON.parse(stdout).changes.map(({ held }) => !!held);
  }

  for (const slip of [
    { to: { selector: { matchLabels: { takes: 'yse' } } } },
    { secrets: ['ofered'] },
  ]) {
    for (const taker of takers) await becomes(taker, 'Ready');
    expect(await heldInDiff(offer, { ...good, ...slip })).toEqual([true, true, true]);
    await change({ ...good, ...slip }, takers);
    for (const taker of takers)
      await expect
        .poll(async () => (await objectOf(taker)).status.heldWithdrawals)
        .toMatchObject({ count: 1, served: 3 });
    expect(await working()).toEqual([true, true, true]);
    // The later slip is dated by a clock that is ahead of the one that diff goes by.
    if (slip.to)
      expect(await heldInDiff(takers[0], { source: refOf('infra/offered') })).toEqual([true]);
    await keyward.create(offer.resource, offer.key, good);
  }

  const withoutOne = { ...good, to: { ...good.to, exclude: ['taker-0'] } };
  for (const taker of takers) await becomes(taker, 'Ready');
  expect(await heldInDiff(offer, withoutOne)).toEqual([false]);
  await change(withoutOne, takers.slice(0, 1));
  await expect.poll(working).toEqual([false, true, true]);
  await admin.delete(offer.resource, refOf(offer.key));
  for (const taker of takers) await becomes(taker, 'NotAllowed');
  await stop();
  clock.offset += 6 * MINUTE;
  await run();
  await expect.poll(working).toEqual([false, false, false]);
});

test('nothing leaked', () => expectNoLeak(cluster));
