import { afterAll, beforeAll, describe, test } from 'vitest';
import { configText, EncryptedCluster } from '../../sandbox/encrypted-cluster.ts';
import { Installation } from '../../sandbox/installation.ts';
import { output } from '../../sandbox/process.ts';
import { conditionOf } from '../../src/api/condition.ts';
import { SHARED_SECRETS as SHS } from '../../src/api/kinds.ts';
import { refOf } from '../../src/base/resource.ts';
import { rollsOf, workload } from '../support/sharing.ts';
import { admissionWebhook } from '../support/webhook.ts';
import { own } from './site.ts';

/** By `OPERATION namespace/name`: the code that the webhook denies it with, and how often it has. */
const denials = new Map();
let plane, cluster, keyward, webhook;

beforeAll(async () => {
  plane = await EncryptedCluster.start(configText());
  ({ cluster } = plane);
  for (const stage of ['prepare', 'rotate']) {
    await output(plane.spawn([stage]).exited);
    await plane.restartServers();
  }
  keyward = await Installation.into(cluster, ['--features=sharing']);
  await keyward.controller();
  webhook = await admissionWebhook(cluster, ({ operation, namespace, name }) => {
    const denial = denials.get(`${operation} ${namespace}/${name}`);
    if (!denial) return undefined;
    denial.count++;
    return { code: denial.code, message: 'not today', details: { name } };
  });
});
afterAll(async () => {
  webhook[Symbol.dispose]();
  await cluster.stop();
});

function deny(request, code) {
  const denial = { code, count: 0, lift: () => denials.delete(request) };
  denials.set(request, denial);
  return denial;
}

async function share(name, rest = {}) {
  await cluster.namespace(name, { [name]: 'yes' });
  await cluster.secret(own(name), { value: '1' });
  const namespaces = { selector: { matchLabels: { [name]: 'yes' } } };
  await keyward.create(SHS, own(name), { source: { name }, namespaces, ...rest });
}

const stalledBy = (name) => async () => {
  const stalled = conditionOf((await cluster.admin.get(SHS, refOf(own(name)))).status, 'Stalled');
  return stalled?.status === 'True' ? stalled.message : '';
};

describe.concurrent("a webhook's denial is a refusal, whatever its code", () => {
  test.for([401, 403, 404, 409, 429, 500])('a copy denied with %i', async (code, { expect }) => {
    const name = `create-${code}`;
    const denial = deny(`CREATE ${name}/${name}`, code);
    await share(name);
    await expect.poll(stalledBy(name)).toContain('not today');
    denial.lift();
    await keyward.wait(SHS, own(name));
  });

  test('a delete denied with 404 is not done', async ({ expect }) => {
    await share('delete');
    await keyward.wait(SHS, own('delete'));
    const denial = deny('DELETE delete/delete', 404);
    await cluster.namespace('delete', {});
    await expect.poll(stalledBy('delete')).toContain('not today');
    denial.lift();
    await expect.poll(() => cluster.secretData('delete/delete')).toBeUndefined();
  });

  test('a restart denied with 404 is still owed', async ({ expect }) => {
    await share('restart', { restart: [{ kind: 'Deployment', name: 'app' }] });
    await workload(cluster.admin, 'Deployment', 'restart/app');
    await keyward.wait(SHS, own('restart'));
    const denial = deny('UPDATE restart/app', 404);
    await cluster.secret(own('restart'), { value: '2' });
    await expect.poll(stalledBy('restart')).toContain('not today');
    denial.lift();
    await expect.poll(() => rollsOf(cluster.admin, 'Deployment', 'restart/app')).toBe(1);
  });
});

test('a re-encryption neither waits out a denial with 500 nor takes one with 404 for done', async ({
  expect,
}) => {
  const denied = [];
  for (const code of [500, 404]) {
    await cluster.secret(`default/denied-${code}`, { value: '1' });
    denied.push(deny(`UPDATE default/denied-${code}`, code));
  }
  const { code, stderr } = await plane.spawn(['reencrypt', '--timeout=30s']).exited;
  expect(code).toBe(1);
  expect(denied.map(({ count }) => count)).toEqual([4, 4]);
  expect(stderr).toContain('default/denied-500');
  expect(stderr).toContain('default/denied-404');
});
