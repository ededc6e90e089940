import { authJson } from '../../sandbox/cluster.ts';
import { NODE_PULL_SECRETS } from '../../src/api/kinds.ts';
import { login } from './rules.ts';

export const REGISTRY = 'registry.example.com';
export const POOL_LABEL = 'node-restriction.kubernetes.io/pool';

export const auth = (password, registry = REGISTRY) => authJson({ [registry]: login(password) });

/** Selects the nodes labelled with this name, and has sources in `infra`. */
export const poolSpec = (label, sources = [label], rest = {}) => ({
  nodeSelector: { matchLabels: { [POOL_LABEL]: label } },
  sources: sources.map((name) => ({ namespace: 'infra', name })),
  ...rest,
});

/** A source, a node and a granted pool, all of one name. The caller starts the agent. */
export async function poolOfOne(keyward, name, rest = {}) {
  await keyward.cluster.secret(`infra/${name}`, auth('1'));
  const host = await keyward.host(name, { [POOL_LABEL]: name });
  const grants = await keyward.create(NODE_PULL_SECRETS, name, poolSpec(name, [name], rest));
  return { host, grants };
}
