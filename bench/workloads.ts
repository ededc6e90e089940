import { authJson, Cluster } from '../sandbox/cluster.ts';
import { Installation } from '../sandbox/installation.ts';
import { WORKLOAD_PULL_SECRETS } from '../src/api/kinds.ts';
import { SECRETS, SERVICE_ACCOUNTS } from '../src/kube/resources.ts';
import { REGISTRY, setLogin } from './delivery.ts';
import { serve } from './footprint.ts';
import { alternate, figure, forEach, scaled, serverWrites, timed } from './measure.ts';
import { labelsFor, POLICED, policedClient, ratios } from './policed.ts';
import { timeUntilServed } from './status.ts';

const [SMALL, LARGE] = [scaled(1000), scaled(10_000)];
const SIZES = { small: SMALL, large: LARGE };
type Size = keyof typeof SIZES;

export async function workloadsBench(): Promise<void> {
  await using cluster = await Cluster.start({ audit: false });
  const { admin } = cluster;
  const keyward = await Installation.into(cluster, ['--features=workloads']);
  const controller = await keyward.controller();
  const grow = (from: number, to: number, labels: Record<string, string>) =>
    forEach(to - from, async (i) => {
      await cluster.namespace(`app-${from + i}`, labels);
      await admin.create(SERVICE_ACCOUNTS, {
        metadata: { namespace: `app-${from + i}`, name: 'default' },
      });
    });
  /** Each size has a source, an object and a label of its own. */
  const deliver = async (size: Size) => {
    const key = `keyward-system/${size}`;
    await cluster.secret(`${key}-source`, authJson({ [REGISTRY]: 'user:start' }));
    await keyward.create(WORKLOAD_PULL_SECRETS, key, {
      sources: [{ name: `${size}-source` }],
      namespaces: { selector: { matchLabels: { [size]: 'yes' } } },
    });
    await keyward.wait(WORKLOAD_PULL_SECRETS, key, '10m');
  };
  let rotations = 0;
  const rotate = (size: Size) => () =>
    timeUntilServed(
      admin,
      WORKLOAD_PULL_SECRETS,
      `keyward-system/${size}`,
      () => setLogin(admin, keyward.namespace, `${size}-source`, `user:${++rotations}`),
      (status) => status?.deliveredNamespaces === SIZES[size],
    );

  await grow(0, SMALL, { small: 'yes', large: 'yes' });
  await forEach(SMALL, async (i) => {
    const namespace = `app-${i}`;
    const { type, data } = await cluster.secret(
      `${namespace}/bare`,
      authJson({}),
      'kubernetes.io/dockerconfigjson',
    );
    const metadata = { namespace, name: POLICED, labels: labelsFor('copy') };
    await admin.create(SECRETS, { metadata, type, data });
  });
  const policed = await policedClient(keyward);
  await deliver('small');
  const { small, ...others } = await alternate(5, {
    bare: (round) =>
      timed(() => forEach(SMALL, (i) => setLogin(admin, `app-${i}`, 'bare', `user:${round}`))),
    policed: (round) =>
      timed(() => forEach(SMALL, (i) => setLogin(policed, `app-${i}`, POLICED, `user:${round}`))),
    small: rotate('small'),
  });
  figure('bare client, 1,000 Secret patches, median of 5', others.bare, 'ms');
  figure('rotation to 1,000 namespaces, until Ready, median of 5', small, 'ms');
  ratios(small, others, { policed: 1.15, bare: 1.4 });
  figure('controller memory there, peak', controller.memory().peak, 'MiB', { atMost: 150 });

  await grow(SMALL, LARGE, { large: 'yes' });
  await deliver('large');
  // The machine's speed drifts, so the small one takes its turns again.
  const again = await alternate(5, { small: rotate('small'), large: rotate('large') });
  figure('rotation to 10,000 namespaces, median of 5', again.large, 'ms');
  figure('ratio to 1,000', again.large / again.small, '×', { atMost: 12 });
  figure('controller memory there, peak', controller.memory().peak, 'MiB');

  await controller.stop();
  const before = await serverWrites(admin);
  const restarted = await serve(keyward, Object.keys(SIZES).length);
  await restarted.stop();
  figure('writes after a restart', (await serverWrites(admin)) - before, '', { atMost: 0 });
}
