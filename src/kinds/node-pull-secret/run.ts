import { NODE_PULL_SECRETS } from '../../api/kinds.ts';
import { onAbort } from '../../base/async.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import { count } from '../../base/text.ts';
import { ProblemError } from '../../controller/problem.ts';
import type { Outcome } from '../../controller/status.ts';
import { nodeTarget, type Plan } from '../../delivery/change.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import type { Context, Delivery, Driver } from '../../delivery/driver.ts';
import { withImageCheck } from '../../delivery/drivers/image-check.ts';
import { wavesFor } from '../../delivery/drivers/waves.ts';
import { runnerFor } from '../../delivery/runner.ts';
import { LOGINS_WATCH, type Logins } from '../../sources/logins.ts';
import { Aggregate, planMounts } from './aggregate.ts';
import { tolerateBrokenEntries } from './broken-entries.ts';
import { Fleet } from './fleet.ts';
import { ImageResolver } from './image-resolver.ts';
import { planNode } from './plan-node.ts';
import { membersDigest, type Pool } from './pool.ts';
import { watchReadiness } from './readiness.ts';
import type { NodePullSecret } from './schema.ts';
import { selectorWarning } from './selector-warning.ts';
import { type Shared, startUpkeep } from './upkeep.ts';
import { DeliveryWriter, type NodeWrite } from './write-delivery.ts';

/** Besides its nodes, a pool has its image to resolve and, if it is Mounted, the aggregate to fill. */
type Write = NodeWrite | { mounts: Sensitive<Record<string, string>> } | { resolve: Pool };

function sharedIn(cluster: Cluster): Shared {
  const fleet = new Fleet(cluster);
  return { fleet, writer: new DeliveryWriter(fleet), aggregate: new Aggregate(cluster) };
}

export function run(cluster: Cluster) {
  // The nodes are watched only once there is something to do with them.
  let shared: Shared | undefined;
  const open = () => (shared ??= sharedIn(cluster));
  const delivery: Delivery<NodePullSecret, Logins, Write> = {
    resource: NODE_PULL_SECRETS,
    sources: {
      of: ({ spec }) => spec.sources,
      watch: () => LOGINS_WATCH,
      withdrawAfter: ({ spec }) => spec.withdrawAfter,
    },
    brake: { noun: 'nodes', matched: ({ status }) => status?.matchedNodes },
    driver: (context, first) => driver(context, first, open()),
    upkeep: () => startUpkeep(open()),
  };
  return runnerFor(
    cluster,
    withImageCheck(delivery, ({ spec }) => spec.outputs),
  );
}

function driver(
  context: Context,
  first: NodePullSecret,
  { fleet, writer, aggregate }: Shared,
): Driver<NodePullSecret, Logins, Write> {
  const { cluster, session, touch, invalidate } = context;
  const { name } = first.metadata;
  const resolver = new ImageResolver(cluster, first);
  let brokenEntries = first.status?.brokenEntries;
  const listener = (node?: string) => (node ? touch(nodeTarget(node)) : invalidate());
  fleet.listeners.add(listener);
  onAbort(session.signal, () => {
    fleet.listeners.delete(listener);
    aggregate.kept.delete(name);
  });

  async function write(one: Write): Promise<'outdated' | void> {
    if ('mounts' in one)
      return await aggregate.update((data) => ({ ...data, ...one.mounts.reveal() }));
    if (!('resolve' in one)) return await writer.write(one, context.writes.backlog);
    if (await resolver.resolve(one.resolve, session.signal)) invalidate();
  }

  return async (object, retained) => {
    const isMounted = object.spec.delivery === 'Mounted';
    if (isMounted)
      await session.watches.use(cluster.client, aggregate.mirror.spec, invalidate).settled;
    await fleet.load();
    const [unseen] = fleet.problems();
    if (unseen && !fleet.synced) throw new ProblemError(unseen);

    const tolerated = await tolerateBrokenEntries(object, retained, brokenEntries, fleet);
    brokenEntries = tolerated.brokenEntries;
    const mounts = isMounted ? planMounts(tolerated.content, aggregate.data) : undefined;
    aggregate.kept.set(
      name,
      retained.kept.map(({ source }) => source),
    );
    const pool = {
      object,
      content: mounts?.content ?? tolerated.content,
      image: resolver.imageOf(object),
      isNotReady: object.spec.waves && (await watchReadiness(context, listener)),
    };
    const logins = pool.content.kept.map(({ content, hold }) => hold || content?.text.reveal());
    const members = membersOf(fleet, object);
    return {
      version: pool.image,
      waves: await wavesFor(cluster, object, retained, JSON.stringify(logins)),
      targets: () => [
        ...fleet.nodes.values().map(({ metadata }) => nodeTarget(metadata.name)),
        ...(object.spec.image ? [{ kind: 'Image', name: object.spec.image }] : []),
        ...(mounts ? [aggregate.target] : []),
      ],
      plan(target): Plan<Write> | undefined {
        if (target.kind === 'Image') return resolver.plan(target, pool);
        if (target.kind === 'Secret')
          return mounts && aggregate.plan(mounts, pool, [...fleet.pools.values()]);
        const node = fleet.stateOf(target.name);
        return node && planNode(pool, node, fleet, cluster.now());
      },
      write,
      summarize: (totals): Outcome<NodePullSecret['status']> => ({
        problems: [...fleet.problems(), ...(isMounted ? [] : fleet.policyProblems)],
        summary: summaryOf(object, totals.count('matched')),
        warning: selectorWarning(object.spec.nodeSelector),
        lagging: totals.count('lagging'),
        status: {
          matchedNodes: totals.count('matched'),
          deliveredNodes: totals.count('delivered'),
          ...resolver.statusOf(object),
          observedTargets: members(),
          brokenEntries,
        },
      }),
    };
  };
}

/** The digest is worked out again only when a Node has changed. */
function membersOf(fleet: Fleet, pool: NodePullSecret): () => string {
  let [membership, digest] = [-1, ''];
  return () => {
    if (membership !== fleet.membership) digest = membersDigest(pool, [...fleet.nodes.values()]);
    membership = fleet.membership;
    return digest;
  };
}

function summaryOf({ spec }: NodePullSecret, nodes: number): string {
  if (nodes === 0) return 'no node matches the selector';
  const delay = '; kubelet may take five minutes to notice a change';
  return `delivered to ${count(nodes, 'node')}${spec.outputs.includes('Kubelet') ? delay : ''}`;
}
