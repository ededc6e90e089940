import { locationOf } from '../../api/copies.ts';
import { needsExport } from '../../api/install.ts';
import type { DeliveringObject } from '../../api/schema.ts';
import { sameJson } from '../../base/json.ts';
import { ownerName, type Resource } from '../../base/resource.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import type { Runner } from '../../delivery/runner.ts';
import { hasStatus } from '../../kube/errors.ts';
import { listServed } from '../../rbac/live-objects.ts';
import type { Proposed } from './cluster.ts';

/** The live objects that bear on the proposed ones. */
interface Affected {
  /** An export writes nothing, so what a change to it does is done by the objects that use it. */
  consumers: Proposed[];
  /** Those that claim the same name, and may come first. */
  rivals: Proposed[];
  /** All that have sources to lose. The takers of one export among them count together. */
  takers: Proposed[];
  /** For each changed export whose consumers the caller may not look for. */
  unseen: { object: string; problem: Problem }[];
}

export async function findAffected(
  { client, install }: Cluster,
  runners: Map<Resource, Runner>,
  proposed: Proposed[],
): Promise<Affected> {
  const changed: string[] = [];
  const offered = new Set<string>();
  for (const { resource, object } of proposed) {
    const runner = runners.get(resource);
    if (!runner?.offers) continue;
    const next = object as DeliveringObject;
    const live = await client.get(resource as Resource<DeliveringObject>, next.metadata);
    if (sameJson(live?.spec, next.spec)) continue;
    changed.push(ownerName(resource, next));
    for (const ref of [...runner.offers(next), ...runner.offers(live ?? next)])
      offered.add(locationOf(ref));
  }
  const claimOf = ({ resource, object }: Proposed) =>
    JSON.stringify(runners.get(resource)?.claim?.(object as DeliveringObject));
  const claimed = new Set(proposed.map(claimOf).filter(Boolean));
  const consumes = ({ resource, object }: Proposed & { object: DeliveringObject }) =>
    runners
      .get(resource)
      ?.sources?.(object)
      .some((ref) => offered.has(locationOf(ref)) && needsExport(install, object, ref.namespace));

  const found: Affected = { consumers: [], rivals: [], takers: [], unseen: [] };
  const lookAmong = async (resource: Resource) => {
    try {
      for (const object of await listServed(
        client,
        install,
        resource as Resource<DeliveringObject>,
      )) {
        const live = { resource, object };
        if (runners.get(resource)?.sources) found.takers.push(live);
        if (consumes(live)) found.consumers.push(live);
        else if (claimed.has(claimOf(live))) found.rivals.push(live);
      }
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      const problem = problemOf(resource.plural, 'look for those that use it', error);
      for (const object of error.status === 403 && runners.get(resource)?.sources ? changed : [])
        found.unseen.push({ object, problem });
    }
  };
  const claiming = [...runners].filter(([, { claim }]) => claim).map(([resource]) => resource);
  if (changed.length + claimed.size > 0) await Promise.all(claiming.map(lookAmong));
  return found;
}
