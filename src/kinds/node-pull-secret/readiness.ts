import type { KubeObject } from '../../base/resource.ts';
import type { Context } from '../../delivery/driver.ts';
import type { MirrorSpec } from '../../kube/mirror.ts';
import { NODES, type Node } from '../../kube/resources.ts';

/** Whole Nodes are large and change often, so only a pool with waves has them watched. */
const READINESS: MirrorSpec<Node, KubeObject & { notReady: boolean }> = {
  resource: NODES,
  project: ({ metadata: { name, uid, resourceVersion }, status }) => ({
    metadata: { name, uid, resourceVersion },
    notReady: !!status?.conditions?.some((one) => one.type === 'Ready' && one.status !== 'True'),
  }),
};

/** Returns whether a node is not Ready. `changed` is told of a node; with none, any may have. */
export async function watchReadiness(
  { cluster, session }: Context,
  changed: (node?: string) => void,
): Promise<(node: string) => boolean> {
  const mirror = session.watches.use(cluster.client, READINESS, (update) => {
    if (!update || update.before?.notReady !== update.after?.notReady) changed(update?.key);
  });
  await mirror.settled;
  if (!mirror.synced) throw mirror.error;
  return (name) => !!mirror.get({ name })?.notReady;
}
