import { whyOutOfReach } from '../../api/install.ts';
import { distinctPlacements, type Placement, placementKey } from '../../api/placements.ts';
import type { DeliveringObject } from '../../api/schema.ts';
import { ALL } from '../../api/targets.ts';
import { isCurrent, type MirrorState } from '../../kube/mirror.ts';
import type { Context } from '../driver.ts';
import { readPlacements } from '../inventory.ts';
import { hasAnswered, waitForAnswers } from '../observe.ts';
import type { WatchedPlacement } from '../observed.ts';
import type { Namespaces } from './namespaces.ts';

/** The placements of the present spec and those in the inventory, with no watch on them yet. */
export function listPlacements(
  context: Context,
  object: DeliveringObject,
  ofSpec: Placement[],
): WatchedPlacement[] {
  const present = object.metadata.deletionTimestamp ? [] : ofSpec;
  const wanted = new Set(present.map(placementKey));
  return distinctPlacements([...present, ...readPlacements(context)]).map((placement) => {
    const namespace = placement.namespace === ALL ? undefined : placement.namespace;
    return {
      placement,
      wanted: wanted.has(placementKey(placement)),
      barred: whyOutOfReach(context.cluster.install, object, namespace),
      mirrors: [],
      answered: true,
      granted: false,
    };
  });
}

/** Starts the watches that `watchesAt` names for each placement, and waits for their answers. */
export async function watchPlacements(
  placements: WatchedPlacement[],
  watchesAt: (placement: WatchedPlacement) => (() => MirrorState)[],
  namespaces?: Namespaces,
): Promise<void> {
  const reachable: { watched: WatchedPlacement; watches: (() => MirrorState)[] }[] = [];
  for (const watched of placements) {
    const { namespace } = watched.placement;
    const gone = namespace !== ALL && namespaces?.stateOf(namespace) === 'gone';
    // What was there has gone with the namespace, whether or not the object may look.
    if (gone && !watched.wanted) watched.barred = undefined;
    if (!gone && !watched.barred) reachable.push({ watched, watches: watchesAt(watched) });
  }
  const mirrors = () => placements.flatMap((watched) => watched.mirrors);

  // One watch tries each placement first, so that an object with no grants cannot have thousands
  // refused.
  for (const { watched, watches } of reachable)
    watched.mirrors = watches.slice(0, 1).map((watch) => watch());
  await waitForAnswers(mirrors());
  for (const { watched, watches } of reachable) {
    watched.answered = watched.mirrors.every(hasAnswered);
    if (watched.mirrors.every(({ synced }) => synced))
      watched.mirrors.push(...watches.slice(1).map((watch) => watch()));
  }
  await waitForAnswers(mirrors());
  for (const { watched } of reachable) {
    watched.answered &&= watched.mirrors.every(hasAnswered);
    watched.granted = watched.mirrors.some(isCurrent);
  }
}
