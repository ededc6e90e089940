import { type Copy, type DataRef, locationOf } from '../api/copies.ts';
import { ownerOf } from '../api/marks.ts';
import { isOpenEnded } from '../api/namespace-choice.ts';
import type { TargetingObject } from '../api/schema.ts';
import { ownerName, type Resource } from '../base/resource.ts';
import { refersTo } from '../delivery/accounts.ts';
import { liveTargets } from '../delivery/live-targets.ts';
import { dataResource } from '../kube/config-maps.ts';
import { BY_NAMESPACE, type Describer, progressOf } from './describer.ts';

/** What the describers of all the kinds that keep a copy in each namespace have in common. */
export const describeCopies = <T extends TargetingObject>(
  resource: Resource<T>,
  copyOf: (object: T) => Copy,
  sourcesOf: (object: T) => DataRef[],
): Omit<Describer<T>, 'details'> => ({
  sources: sourcesOf,
  progress: ({ status }) => [
    progressOf('namespaces', status?.matchedNamespaces, status?.deliveredNamespaces),
  ],
  choice: BY_NAMESPACE,
  copyName: copyOf,
  async targetsLag(object, client) {
    const { namespaces, list, accounts } = await liveTargets(object, client);
    const { matchedNamespaces = 0, servedNamespaces } = object.status ?? {};
    const { kind, name } = copyOf(object);
    // If the status counts more namespaces than match now, a dropped one may still have its copy.
    const hasShrunk = namespaces.size < matchedNamespaces && !servedNamespaces;
    if (hasShrunk && isOpenEnded(object.spec.namespaces)) return true;
    if ((await accounts()).some((one) => !refersTo(one.imagePullSecrets, name))) return true;
    const [owner, sources] = [ownerName(resource, object), sourcesOf(object).map(locationOf)];
    const served = (await list(dataResource(kind), { name, metadataOnly: true })).filter(
      (copy) =>
        ownerOf(copy, 'copy') === owner || sources.includes(locationOf({ ...copy.metadata, kind })),
    );
    return served.length < namespaces.size;
  },
});
