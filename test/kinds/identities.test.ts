import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Cluster, keyward as cli } from '../../sandbox/cluster.ts';
import { ISSUER } from '../../sandbox/control-plane.ts';
import { FaultProxy } from '../../sandbox/fault-proxy.ts';
import { Installation } from '../../sandbox/installation.ts';
import { REGISTRY_IDENTITIES as RID, WORKLOAD_PULL_SECRETS as WPS } from '../../src/api/kinds.ts';
import { unverifiedClaims } from '../../src/base/jwt.ts';
import { refOf, typeMeta } from '../../src/base/resource.ts';
import { Sensitive } from '../../src/base/sensitive.ts';
import { MINUTE } from '../../src/base/time.ts';
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS, SERVICES } from '../../src/kube/resources.ts';
import { reviewToken, whoAmI } from '../../src/kube/reviews.ts';
import { requestToken } from '../../src/kube/tokens.ts';
import { runOnClock } from '../support/clock.ts';
import { inspect } from '../support/copies.ts';
import { auth, REGISTRY } from '../support/pools.ts';
import { expectReadsByName } from '../support/rules.ts';

const AUDIENCE = 'registry-audience';
const FEATURES = '--features=identities,workloads';
let cluster, keyward, proxy, controller, see;

// With no garbage collector here, whatever goes was removed by Keyward.
beforeAll(async () => {
  cluster = await Cluster.start({
    flags: () => ['--service-account-max-token-expiration=1h', `--api-audiences=${ISSUER},unusual`],
  });
  keyward = await Installation.into(cluster, [FEATURES]);
  proxy = await FaultProxy.before(cluster);
  see = inspect(cluster);
  controller = await keyward.controller([], proxy.url);
});
afterAll(async () => {
  proxy[Symbol.dispose]();
  await cluster.stop();
});

const own = (name) => `keyward-system/${name}`;
const specFor = (namespace, attachTo, rest) => ({
  registries: [REGISTRY],
  audience: AUDIENCE,
  namespaces: { names: [namespace] },
  attachTo,
  ...rest,
});
const tokenIn = async (key) => (await see.logins(key))?.[REGISTRY]?.replace('serviceaccount:', '');
const secretsIn = async (namespace) =>
  (await cluster.admin.list(SECRETS, { namespace })).map(({ metadata }) => metadata.name);
const reviewed = async (token) =>
  (await reviewToken(cluster.admin, new Sensitive(token), AUDIENCE))?.username;

/** An identity named `id` in Keyward's namespace for a new namespace of the same name. */
async function issued(name, attachTo, rest = {}) {
  await see.namespaces([name]);
  await keyward.create(RID, own(name), specFor(name, attachTo, rest));
  await keyward.wait(RID, own(name));
}

async function restart(change = () => undefined) {
  await controller.stop('SIGKILL');
  await change();
  controller = await keyward.controller([], proxy.url);
}

describe.each([
  ['named', ['default', 'later']],
  ['blind', ['*']],
])('%s access', (mode, attachTo) => {
  const secret = `${mode}/default-${mode}`;

  test('each account gets one Secret that it owns, with a token bound to it for the registry alone', async () => {
    await issued(mode, attachTo, { registries: [REGISTRY, 'second.example:5000'] });
    const [{ metadata, type }, account, token] = [
      await cluster.admin.get(SECRETS, refOf(secret)),
      await see.account(`${mode}/default`),
      await tokenIn(secret),
    ];
    expect(type).toBe('kubernetes.io/dockerconfigjson');
    expect(metadata.ownerReferences).toMatchObject([
      { kind: 'ServiceAccount', uid: account.metadata.uid },
    ]);
    expect(metadata.annotations).toMatchObject({
      'kubernetes.io/service-account.name': 'default',
      'kubernetes.io/service-account.uid': account.metadata.uid,
    });
    expect(account).toMatchObject({
      imagePullSecrets: [{ name: metadata.name }],
      secrets: [{ name: metadata.name }],
    });
    expect(await see.logins(secret)).toEqual({
      [REGISTRY]: `serviceaccount:${token}`,
      'second.example:5000': `serviceaccount:${token}`,
    });
    expect(unverifiedClaims(token)).toMatchObject({
      aud: [AUDIENCE],
      'kubernetes.io': { secret: { uid: metadata.uid } },
    });
    await expect(whoAmI(await cluster.clientFor({ token }))).rejects.toMatchObject({ status: 401 });
    expect(JSON.stringify(account) + controller.stderr).not.toContain(token.split('.')[2]);
  });

  test('an account that is deleted and made again gets a new credential', async () => {
    for (const _round of [1, 2]) {
      // The second time with all that the first one had, as after a restore.
      const { metadata: { annotations } = {}, ...lists } =
        (await see.account(`${mode}/later`)) ?? {};
      await cluster.admin.delete(SERVICE_ACCOUNTS, refOf(`${mode}/later`));
      const { metadata } = await see.addAccount(`${mode}/later`, {
        ...lists,
        metadata: { ...refOf(`${mode}/later`), annotations },
      });
      await keyward.wait(RID, own(mode));
      expect(
        unverifiedClaims(await tokenIn(`${mode}/later-${mode}`))['kubernetes.io'].serviceaccount
          .uid,
      ).toBe(metadata.uid);
    }
  });

  test('a tool that keeps resetting the account makes no more Secrets', async () => {
    for (let round = 0; round < 20; round++) {
      await cluster.admin.update(SERVICE_ACCOUNTS, { metadata: refOf(`${mode}/default`) });
      if (round < 3)
        await expect.poll(() => see.references(`${mode}/default`)).toEqual([`default-${mode}`]);
    }
    await keyward.wait(RID, own(mode));
    expect(await secretsIn(mode)).toEqual([`default-${mode}`, `later-${mode}`]);
  });

  test('the legacy format replaces the Secret', async () => {
    const legacy = { format: 'dockercfg', maxWithdrawals: '100%' };
    await keyward.declare(RID, own(mode), specFor(mode, attachTo, legacy));
    await keyward.wait(RID, own(mode));
    const { type, data } = await cluster.admin.get(SECRETS, refOf(secret));
    expect(type).toBe('kubernetes.io/dockercfg');
    expect(await reviewed(JSON.parse(atob(data['.dockercfg']))[REGISTRY].password)).toBe(
      `system:serviceaccount:${mode}:default`,
    );
  });

  test("two pairs that give one name, and someone else's Secret, are each a Conflict", async () => {
    const namespace = `${mode}-clash`;
    await cluster.namespace(namespace);
    await see.addAccount(`${namespace}/a`);
    const accounts = mode === 'named' ? ['a', 'a-x', 'b'] : ['*'];
    await keyward.create(RID, own(`x-${mode}-c`), specFor(namespace, accounts));
    await keyward.wait(RID, own(`x-${mode}-c`));
    const theirs = [
      await cluster.admin.get(SECRETS, refOf(`${namespace}/a-x-${mode}-c`)),
      await cluster.secret(`${namespace}/b-${mode}-c`, { theirs: 'x' }),
    ];
    for (const name of ['a-x', 'b']) await see.addAccount(`${namespace}/${name}`);
    await keyward.create(
      RID,
      own(`${mode}-c`),
      specFor(namespace, accounts, { format: 'dockercfg' }),
    );
    await expect
      .poll(async () => (await cluster.admin.get(RID, refOf(own(`${mode}-c`)))).status?.failures)
      .toMatchObject([
        { reason: 'Conflict', message: 'another account and identity give the same name' },
        { reason: 'Conflict', message: "it exists and is not Keyward's" },
      ]);
    await cluster.admin.delete(RID, refOf(own(`${mode}-c`)));
    await expect.poll(() => cluster.admin.get(RID, refOf(own(`${mode}-c`)))).toBeUndefined();
    for (const kept of theirs)
      expect(await cluster.admin.get(SECRETS, kept.metadata)).toEqual(kept);
  });

  test('deleting the identity removes its Secrets, references and records', async () => {
    await restart(() =>
      Promise.all([
        cluster.admin.delete(RID, refOf(own(mode))),
        cluster.admin.update(SERVICE_ACCOUNTS, { metadata: refOf(`${mode}/later`) }),
      ]),
    );
    await expect.poll(() => cluster.admin.get(RID, refOf(own(mode)))).toBeUndefined();
    expect(await secretsIn(mode)).toEqual([]);
    expect(
      JSON.stringify({
        ...(await see.account(`${mode}/default`)),
        metadata: (await see.account(`${mode}/default`)).metadata.annotations,
      }),
    ).not.toMatch(/keyward|default-/);
  });
});

test('the Secret of an account listed by name is back within 5 s, and an edited one heals', async () => {
  await issued('back', ['default']);
  const ref = refOf('back/default-back');
  for (const harm of [
    () => cluster.admin.delete(SECRETS, ref),
    () => cluster.admin.patch(SECRETS, ref, { data: { '.dockerconfigjson': btoa(auth('x')) } }),
  ]) {
    await harm();
    await expect
      .poll(async () => reviewed(await tokenIn('back/default-back')), { timeout: 5000 })
      .toBe('system:serviceaccount:back:default');
  }
});

/** Adds an account, and kills the controller when its nth write for that has gone through. */
async function crashAt(nth, key, whileDown) {
  let writes = 0;
  const crashed = Promise.withResolvers();
  proxy.afterReply = async ({ method, url }, status) => {
    const isWrite = method !== 'GET' && !url.includes('dryRun') && status < 300;
    if (!isWrite || !url.includes(`/namespaces/${refOf(key).namespace}/`) || ++writes !== nth)
      return;
    await controller.stop('SIGKILL');
    crashed.resolve();
  };
  await see.addAccount(key);
  await crashed.promise;
  await restart(whileDown);
}

describe.each([
  ['listed', ['*'], [1, 2, 3, 4]],
  ['selected', ['*'], [1, 2, 3, 4, 5]],
  ['named', ['one', 'two'], [1, 3]],
])('a crash, with %s accounts', (how, attachTo, writes) => {
  test.each(writes)('after write %i leaves no duplicate and no orphan', async (nth) => {
    const name = `${how}-${nth}`;
    await cluster.namespace(name, { crash: name });
    const choice = how !== 'listed' && {
      namespaces: { selector: { matchLabels: { crash: name } } },
      maxWithdrawals: '100%',
    };
    await keyward.create(RID, own(name), specFor(name, attachTo, choice));
    await crashAt(nth, `${name}/one`);
    await expect.poll(() => tokenIn(`${name}/one-${name}`)).toBeDefined();
    await keyward.wait(RID, own(name));
    expect(await secretsIn(name)).toEqual([`one-${name}`]);
    expect(await reviewed(await tokenIn(`${name}/one-${name}`))).toBe(
      `system:serviceaccount:${name}:one`,
    );

    const unlabel = { metadata: { labels: { crash: null } } };
    await crashAt(nth, `${name}/two`, () =>
      choice
        ? cluster.admin.patch(NAMESPACES, { name }, unlabel)
        : cluster.admin.delete(RID, refOf(own(name))),
    );
    await expect.poll(() => secretsIn(name)).toEqual([]);
    await cluster.admin.delete(RID, refOf(own(name)));
    await expect.poll(() => cluster.admin.get(RID, refOf(own(name)))).toBeUndefined();
  });
});

describe('a Secret whose account cannot be marked', () => {
  const refusingMarksIn =
    (namespace) =>
    ({ method, url }) =>
      method === 'PATCH' && url.includes(`/${namespace}/serviceaccounts/`)
        ? { status: 422 }
        : undefined;
  const halfIssued = async (name) => {
    proxy.rule = refusingMarksIn(name);
    onTestFinished(() => void (proxy.rule = () => undefined));
    await see.addAccount(`${name}/one`);
    await expect.poll(() => tokenIn(`${name}/one-${name}`)).toBeDefined();
  };
  const change = async (name, namespaces) => {
    await keyward.create(RID, own(name), specFor(name, ['*'], { namespaces }));
    await expect.poll(() => keyward.ready(RID, own(name))).toBeDefined();
  };

  test('goes when its namespace, once listed and then selected, loses the label', async () => {
    const name = 'widened';
    await cluster.namespace(name, { widened: 'yes' });
    await change(name, { names: [name] });
    await halfIssued(name);
    await change(name, { selector: { matchLabels: { widened: 'yes' } } });
    await expect.poll(() => keyward.ready(RID, own(name))).toMatchObject({ status: 'False' });
    await cluster.admin.patch(NAMESPACES, { name }, { metadata: { labels: { widened: null } } });
    await expect.poll(() => secretsIn(name)).toEqual([]);
    await cluster.admin.delete(RID, refOf(own(name)));
  });

  test('goes with its namespace, though that was found clear before', async () => {
    const [name, other] = ['again', 'again-other'];
    for (const one of [name, other]) await cluster.namespace(one);
    await see.addAccount(`${name}/one`);
    await change(name, { names: [name] });
    await keyward.wait(RID, own(name));
    await change(name, { names: [other] });
    await expect.poll(() => secretsIn(name)).toEqual([]);
    proxy.rule = refusingMarksIn(name);
    onTestFinished(() => void (proxy.rule = () => undefined));
    await change(name, { names: [name] });
    await expect.poll(() => tokenIn(`${name}/one-${name}`)).toBeDefined();
    await change(name, { names: [other] });
    await expect.poll(() => secretsIn(name)).toEqual([]);
  });
});

test('follows a Service, and issues nothing until a host is known', async () => {
  await see.namespaces(['svc']);
  await keyward.create(
    RID,
    own('svc'),
    specFor('svc', ['*'], {
      registries: undefined,
      registryService: { namespace: 'svc', name: 'reg' },
    }),
  );
  await expect
    .poll(() => keyward.ready(RID, own('svc')))
    .toMatchObject({ reason: 'Progressing', message: 'service/svc/reg: it does not exist yet' });
  expect(await secretsIn('svc')).toEqual([]);
  const hostsFor = async (port) => {
    await cluster.admin.apply(SERVICES, {
      metadata: refOf('svc/reg'),
      spec: { clusterIP: '10.96.0.50', ports: [{ port }] },
    });
    await keyward.wait(RID, own('svc'));
    return Object.keys(await see.logins('svc/default-svc'));
  };
  expect(await hostsFor(5000)).toEqual([
    '10.96.0.50:5000',
    'reg.svc.svc.cluster.local:5000',
    'reg.svc.svc:5000',
  ]);
  expect(await hostsFor(443)).toEqual(
    expect.arrayContaining(['10.96.0.50', 'reg.svc.svc', 'reg.svc.svc:443']),
  );
});

test("with its own credentials the controller can touch nobody else's Secret, and mint no API token", async () => {
  const client = await cluster.clientFor({ token: await keyward.token() });
  const refusal = (request) =>
    request.then(
      () => 'allowed',
      (error) => error.message,
    );
  const mine = await cluster.admin.get(SECRETS, refOf('svc/default-svc'));
  const { labels, annotations } = mine.metadata;
  const disguised = (name, notes = annotations) => ({
    metadata: { namespace: 'svc', name, labels, annotations: notes },
    type: mine.type,
    data: mine.data,
  });
  const marked = (name, role) =>
    cluster.admin.create(SECRETS, {
      ...disguised(name),
      metadata: { namespace: 'svc', name, labels: { ...labels, 'keyward.dev/role': role } },
    });
  await cluster.secret('svc/theirs', auth('x'), mine.type);
  await Promise.all([marked('bundle', 'bundle'), marked('copy', 'copy')]);

  for (const read of [
    client.get(SECRETS, mine.metadata),
    client.patch(SECRETS, mine.metadata, {}),
  ].map(refusal))
    expect(await read).toMatch(/cannot (get|list|patch)/);
  for (const name of ['theirs', 'bundle', 'copy']) {
    expect(await refusal(client.update(SECRETS, disguised(name)))).toContain('Keyward may');
    expect(await refusal(client.delete(SECRETS, { namespace: 'svc', name }))).toContain(
      'Keyward may',
    );
  }
  expect(
    await refusal(client.create(SECRETS, { ...disguised('opaque'), type: 'Opaque' })),
  ).toContain('only pull Secrets');
  for (const key of [
    'keyward.dev/owner',
    'kubernetes.io/service-account.name',
    'kubernetes.io/service-account.uid',
  ]) {
    expect(
      await refusal(
        client.update(SECRETS, disguised('default-svc', { ...annotations, [key]: 'other' })),
      ),
    ).toContain('may not pass');
  }
  const account = refOf('svc/default');
  const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: 'default-svc' };
  for (const audiences of [undefined, [ISSUER], ['unusual'], [AUDIENCE, ISSUER], ['']]) {
    expect(await refusal(requestToken(client, account, { audiences, boundObjectRef }))).toContain(
      'only for one audience',
    );
  }
  expect(await refusal(requestToken(client, account, { audiences: [AUDIENCE] }))).toContain(
    'bound to a Secret',
  );
  expect(
    await refusal(requestToken(client, account, { audiences: [AUDIENCE], boundObjectRef })),
  ).toBe('allowed');

  await cluster.secret(own('source'), auth('1'));
  await keyward.create(WPS, own('beside'), {
    sources: [{ name: 'source' }],
    namespaces: { names: ['svc'] },
  });
  await keyward.wait(WPS, own('beside'));
});

test("rbac refuses the API server's usual audiences, and the controller its real ones", async () => {
  const input = JSON.stringify({
    ...typeMeta(RID),
    metadata: refOf(own('x')),
    spec: specFor('x', ['*'], { audience: ISSUER }),
  });
  expect(await cli(['rbac', '-f', '-'], { input })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('cluster credentials'),
  });

  // With a token that names only the first audience, the controller can learn of the second only by
  // trying it.
  await controller.stop();
  const token = await cluster.token(refOf(own('keyward-controller')), { audiences: [ISSUER] });
  controller = cluster.spawn(['controller', FEATURES], { env: cluster.podEnv(token) });
  await see.namespaces(['real']);
  await keyward.create(RID, own('real'), specFor('real', ['default'], { audience: 'unusual' }));
  await expect.poll(() => keyward.ready(RID, own('real'))).toMatchObject({ reason: 'NotAllowed' });
  expect(await tokenIn('real/default-real')).toBeUndefined();
  await restart();
});

test.each(['identities', 'tokens'])(
  'without the %s policy, unnamed access issues nothing',
  async (policy) => {
    await keyward.revoke(
      keyward.manifests.filter(
        ({ kind, metadata }) => kind.endsWith('PolicyBinding') && metadata.name.startsWith(policy),
      ),
    );
    await expect
      .poll(
        async () =>
          (await keyward.declare(RID, own('svc'), {
            ...(
              await cluster.admin.get(RID, refOf(own('svc')))
            ).spec,
            attachTo: ['*', `n${Date.now()}`],
          })) &&
          cluster.admin
            .get(RID, refOf(own('svc')))
            .then(({ status }) => status.conditions[0].reason),
        { interval: 500 },
      )
      .toBe('PolicyMissing');
    await see.addAccount(`svc/no-${policy}`);
    await expect
      .poll(async () => (await cluster.admin.get(RID, refOf(own('svc')))).status)
      .toMatchObject({
        matchedAccounts: policy === 'tokens' ? 3 : 2,
        conditions: [{ type: 'Ready', reason: 'PolicyMissing' }, { type: 'Stalled' }],
      });
    expect(await secretsIn('svc')).not.toContain(`no-${policy}-svc`);
    await keyward.apply();
    await keyward.wait(RID, own('svc'));
  },
);

test('an identity that never had its grants can be deleted, though others may watch its accounts', async () => {
  await keyward.declare(RID, own('never'), specFor('back', ['default']));
  await expect
    .poll(() => keyward.ready(RID, own('never')))
    .toMatchObject({ reason: 'AccessDenied' });
  await cluster.admin.delete(RID, refOf(own('never')));
  await expect.poll(() => cluster.admin.get(RID, refOf(own('never')))).toBeUndefined();
});

test('a tenant issues as its own account, under the same policies', async () => {
  await see.namespaces(['tenant']);
  await see.addAccount('tenant/issuer');
  await keyward.create(RID, 'tenant/own', {
    registries: [REGISTRY],
    audience: AUDIENCE,
    attachTo: ['*'],
    serviceAccountName: 'issuer',
  });
  await keyward.wait(RID, 'tenant/own');
  expect(await secretsIn('tenant')).toEqual(['default-own', 'issuer-own']);
});

test('renewal, on an injected clock and a server that grants less than was asked', async () => {
  await issued('renew', ['*'], { expirationSeconds: 86_400 });
  await controller.stop();
  const key = 'renew/default-renew';
  const first = await tokenIn(key);
  const { iat, exp } = unverifiedClaims(first);
  expect(exp - iat).toBe(3600);

  const clock = { offset: 0 };
  let stop;
  /**
   * Restarts the controllers, this many minutes after the first token, and lets them make a whole
   * pass.
   */
  const at = async (minutes) => {
    await stop?.();
    clock.offset = minutes * MINUTE;
    stop = await runOnClock(keyward, RID, clock, proxy.url);
    await see.addAccount(`renew/at-${minutes}`);
    await expect.poll(() => see.references(`renew/at-${minutes}`)).toHaveLength(1);
  };

  await at(32);
  expect(await tokenIn(key)).toBe(first);

  proxy.rule = ({ url }) =>
    url.includes('/renew/serviceaccounts/default/token') && !url.includes('probe')
      ? { status: 500 }
      : undefined;
  await at(40);
  await expect
    .poll(() => keyward.ready(RID, own('renew')))
    .toMatchObject({
      reason: 'RequestFailed',
      message: expect.stringContaining('renew its token'),
    });
  expect(await tokenIn(key)).toBe(first);
  proxy.rule = () => undefined;
  await expect.poll(() => tokenIn(key)).not.toBe(first);

  await keyward.wait(RID, own('renew'));
  await cluster.admin.delete(SECRETS, refOf(key));
  clock.offset += 4 * MINUTE;
  await see.addAccount('renew/nudge');
  await expect
    .poll(async () => reviewed(await tokenIn(key)))
    .toBe('system:serviceaccount:renew:default');
});

test('a scoped install follows labels, and leaves a clone where it has issued nothing', async () => {
  const [name, key] = ['scoped', 'own-home/scoped'];
  await cluster.namespace('served', { scoped: 'yes' });
  await cluster.namespace('cloned');
  for (const namespace of ['served', 'cloned']) await see.addAccount(`${namespace}/one`);
  const flags = ['--features=identities', '--namespace=own-home', '--namespaces=served,cloned'];
  const scoped = await Installation.into(cluster, flags);
  await controller.stop();
  const namespaces = { selector: { matchLabels: { scoped: 'yes' } } };
  await scoped.create(RID, key, specFor(name, ['*'], { namespaces }));
  controller = await scoped.controller();
  await scoped.wait(RID, key);
  expect(await reviewed(await tokenIn('served/one-scoped'))).toBe(
    'system:serviceaccount:served:one',
  );

  await controller.stop();
  const { metadata, type, data } = await cluster.admin.get(SECRETS, refOf('served/one-scoped'));
  const { labels, annotations } = metadata;
  const clone = { ...refOf('cloned/one-scoped'), labels, annotations };
  await cluster.admin.create(SECRETS, { metadata: clone, type, data });
  await cluster.admin.patch(NAMESPACES, { name: 'served' }, { metadata: { labels: null } });
  controller = await scoped.controller();
  await expect.poll(() => secretsIn('served')).toEqual([]);
  await scoped.wait(RID, key);
  expect(await secretsIn('cloned')).toEqual(['one-scoped']);
});

test('every Secret was read by name', () => expectReadsByName(cluster));
