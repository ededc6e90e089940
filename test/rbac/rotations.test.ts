import { afterAll, beforeAll, expect, test } from 'vitest';
import { Cluster } from '../../sandbox/cluster.ts';
import { Installation } from '../../sandbox/installation.ts';
import { output } from '../../sandbox/process.ts';
import { SHARED_SECRETS } from '../../src/api/kinds.ts';
import { TRIAL_NAME } from '../../src/api/names.ts';
import { resourceOf } from '../../src/base/resource.ts';
import { CONFIG_MAPS, SECRETS } from '../../src/kube/resources.ts';
import { boundRole } from '../../src/rbac/roles.ts';
import { dataChangedAt } from '../../src/tools/consumers/staleness.ts';
import { verdictOn } from '../support/refusals.ts';

// A rotation is the most frequent write, so it takes two short cuts. Neither may change an outcome.
const [MANAGED_BY, ROLE] = ['app.kubernetes.io/managed-by', 'keyward.dev/role'];
const COPY = { [MANAGED_BY]: 'keyward', [ROLE]: 'copy' };
let cluster, admin, keyward;

beforeAll(async () => {
  cluster = await Cluster.start();
  admin = cluster.admin;
  keyward = await Installation.into(cluster, ['--features=sharing']);
});
afterAll(() => cluster.stop());

test.each([SECRETS, CONFIG_MAPS])(
  "the first rotation cuts a $kind's managedFields down to its data, unless another writer has some",
  async (resource) => {
    const { kind } = resource;
    const name = kind.toLowerCase();
    const [source, plain, labelled] = ['keyward-system', 'plain', 'labelled'].map((namespace) => ({
      namespace,
      name,
    }));
    const fields = async (ref) =>
      (await admin.get(resource, ref)).metadata.managedFields.map(
        ({ manager, fieldsV1 }) => `${manager}: ${Object.keys(fieldsV1).join(' ')}`,
      );
    const share = async (target) => {
      await keyward.create(SHARED_SECRETS, `keyward-system/${name}`, {
        source: { kind, name },
        target,
        namespaces: { names: ['plain', 'labelled'] },
      });
      await keyward.wait(SHARED_SECRETS, `keyward-system/${name}`);
    };
    for (const { namespace } of [plain, labelled]) await cluster.namespace(namespace);
    await admin.create(resource, { metadata: source, data: { stays: 'YQ==', turns: 'YQ==' } });
    const controller = await keyward.controller();
    await share(undefined);
    await output(cluster.kubectl(['label', kind, name, '-n', 'labelled', 'theirs=yes']));

    // Marks alone leave the date of the data as it is.
    await share({ labels: { ours: 'yes' } });
    expect((await fields(plain)).join()).toMatch(/f:data f:metadata.*keyward: f:metadata$/);

    const before = Math.floor(Date.now() / 1000) * 1000;
    await admin.patch(resource, source, { data: { turns: 'Yg==' } });
    await keyward.wait(SHARED_SECRETS, `keyward-system/${name}`);
    await controller.stop();
    const copy = await admin.get(resource, plain);
    expect(copy.data).toEqual({ stays: 'YQ==', turns: 'Yg==' });
    expect(copy.metadata.labels).toEqual({ ...COPY, ours: 'yes' });
    expect(await fields(plain)).toEqual(['keyward: f:data']);
    expect(dataChangedAt(copy)).toBeGreaterThanOrEqual(before);
    expect(await fields(labelled)).toContain('kubectl-label: f:metadata');
  },
);

const LABELS = [
  COPY,
  { ...COPY, owner: 'helm' },
  { ...COPY, [MANAGED_BY]: 'other' },
  { ...COPY, [ROLE]: 'bundle' },
  { ...COPY, [ROLE]: 'identity' },
  undefined,
];
const TYPES = [
  'Opaque',
  'kubernetes.io/service-account-token',
  'bootstrap.kubernetes.io/token',
  'helm.sh/release.v1',
];
const NAMES = ['granted', 'not-granted', TRIAL_NAME];
const EDITS = [{}, { finalizers: ['example.com/held'] }, ...LABELS.map((labels) => ({ labels }))];

test.each([SECRETS, CONFIG_MAPS])(
  'the policy on $plural judges every update the same with and without its short cut',
  async (resource) => {
    const { plural } = resource;
    const rule = { apiGroups: [''], resources: [plural] };
    const rules = [
      { ...rule, verbs: ['update'] },
      { ...rule, verbs: ['patch'], resourceNames: ['granted', TRIAL_NAME] },
    ];
    const subject = {
      kind: 'ServiceAccount',
      namespace: 'keyward-system',
      name: 'keyward-controller',
    };
    for (const role of boundRole({ name: plural }, rules, subject))
      await admin.create(resourceOf(role), role);
    const client = await cluster.clientFor({ token: await keyward.token() });

    const objects = [];
    for (const type of resource === SECRETS ? TYPES : [undefined])
      for (const labels of LABELS) {
        const namespace = `${plural}-${objects.length}`;
        await cluster.namespace(namespace);
        const annotations = { 'kubernetes.io/service-account.name': 'default' };
        for (const name of NAMES)
          objects.push({ metadata: { namespace, name, labels, annotations }, type });
      }
    /** For real, since a dry run is judged differently. */
    async function update(object, edit) {
      const { metadata } = object;
      const before = { ...object, data: { key: 'YQ==' } };
      await admin.update(resource, before).catch(() => admin.create(resource, before));
      const after = { ...object, metadata: { ...metadata, ...edit }, data: { key: 'Yg==' } };
      return await verdictOn(client.update(resource, after));
    }
    const verdicts = () =>
      Promise.all(
        objects.map((object) =>
          Array.fromAsync(EDITS, async (edit) => [object, edit, await update(object, edit)]),
        ),
      );

    const policy = keyward.manifests.find(
      ({ metadata, spec }) => metadata.name.startsWith(`${plural}.`) && spec.validations,
    );
    const rotation = () => update(objects[0], {});
    const install = (spec) => admin.apply(resourceOf(policy), { ...policy, spec });
    await expect.poll(rotation).toBe('allowed');
    const withShortCut = await verdicts();

    // A rule that refuses everything shows which writes reach the rules at all.
    await install({ ...policy.spec, validations: [{ expression: 'false', message: 'reached' }] });
    await expect.poll(() => update(objects[0], { labels: undefined })).toContain('reached');
    expect(await rotation()).toBe('allowed');

    const matchConditions = policy.spec.matchConditions.slice(0, 1);
    await install({ ...policy.spec, matchConditions });
    await expect.poll(() => update(objects[0], { labels: undefined })).toContain('what one of');
    expect(await verdicts()).toEqual(withShortCut);
  },
);
