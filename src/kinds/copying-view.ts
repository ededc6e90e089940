import { type Copy, type DataRef, locationOf } from '../api/copies.ts';
import { ownerOf } from '../api/marks.ts';
import { isOpenEnded } from '../api/namespace-choice.ts';
import type { TargetingObject } from '../api/schema.ts';
import { ownerName, type Resource } from '../base/resource.ts';
import { refersTo } from '../delivery/accounts.ts';
import { liveTargets } from '../delivery/live-targets.ts';
import { dataResource } from '../kube/config-maps.ts';
import { BY_NAMESPACE, progressOf, type View } from './view.ts';

/** What is the same in the views of all the kinds that keep a copy in each namespace. */
export const copyingView = <T extends TargetingObject>(
  resource: Resource<T>,
  copyOf: (object: T) => Copy,
  sourcesOf: (object: T) => DataRef[],
): Omit<View<T>, 'details'> => ({
  sources: sourcesOf,
  progress: ({ status }) => [
    progressOf('namespaces', status?.matchedNamespaces, status?.deliveredNamespaces),
  ],
  choice: BY_NAMESPACE,
  placedAs: copyOf,
  async targetsLag(object, client) {
    const { namespaces, list, accounts } = await liveTargets(object, client);
    const { matchedNamespaces = 0, servedNamespaces } = object.status ?? {};
    const { kind, name } = copyOf(object);
    // More than there are means that one was dropped and its copy may still be there.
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
