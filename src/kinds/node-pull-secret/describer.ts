import { NODES } from '../../kube/resources.ts';
import { type Describer, progressOf } from '../describer.ts';
import { membersDigest } from './pool.ts';
import type { NodePullSecret } from './schema.ts';

export const describer: Describer<NodePullSecret> = {
  sources: ({ spec }) => spec.sources,
  progress: ({ status }) => [progressOf('nodes', status?.matchedNodes, status?.deliveredNodes)],
  details: ({ spec, status }) => [
    `delivery ${spec.delivery}`,
    ...(spec.image ? [`image ${spec.image} is ${status?.targetDigest ?? 'not resolved'}`] : []),
  ],
  choice: { field: 'nodeSelector', noun: 'node', matched: ({ status }) => status?.matchedNodes },
  async targetsLag(pool, client) {
    const nodes = await client.list(NODES, { metadataOnly: true });
    return pool.status?.observedTargets !== membersDigest(pool, nodes);
  },
};
