import type { Workload } from '../../../api/copies.ts';
import type { Placement } from '../../../api/placements.ts';
import type { TargetingObject } from '../../../api/schema.ts';
import { ALL } from '../../../api/targets.ts';
import type { KubeObject } from '../../../base/resource.ts';
import type { Client } from '../../../kube/client.ts';
import type { Update } from '../../../kube/mirror.ts';
import type { Secret } from '../../../kube/resources.ts';
import { WORKLOADS } from '../../../kube/resources.ts';
import { type Accounts, watchAccounts } from '../../accounts.ts';
import { namespaceTarget, targetOf } from '../../change.ts';
import { type CachedCopy, COPY_WATCHES } from '../../copies.ts';
import type { Context } from '../../driver.ts';
import type { WatchedPlacement } from '../../observed.ts';
import { Cache } from '../cache.ts';
import { type Namespaces, watchNamespaces } from '../namespaces.ts';
import { listPlacements, watchPlacements } from '../placements.ts';
import { Workloads } from '../workloads.ts';

/** What stands wherever an object keeps, or once kept, a copy. */
export interface Watched {
  client: Client;
  placements: WatchedPlacement[];
  namespaces: Namespaces;
  copiesOf(kind: string | undefined): Cache<Secret, CachedCopy>;
  accounts: Accounts;
  /** The workloads to restart. */
  listed: Workload[];
  workloads: Workloads;
  /** Whether an account may be a target, or has a reference of this object's. */
  concerns(this: void, account: KubeObject): boolean;
  /** Has a namespace planned again, with its workloads and accounts. */
  touchNamespace(this: void, namespace: string): void;
}

const EVERY_WORKLOAD = Object.keys(WORKLOADS).map((kind) => ({ kind, name: ALL }) as Workload);

export async function watchCopies(
  context: Context,
  object: TargetingObject,
  ofSpec: Placement[],
  listed: Workload[],
): Promise<Watched> {
  const { cluster, session, owner, touch, invalidate } = context;
  const { waves } = object.spec;
  const client = cluster.clientFor(object);
  const secrets = new Cache(session.watches, client, COPY_WATCHES.Secret, copyChanged);
  const configMaps = new Cache(session.watches, client, COPY_WATCHES.ConfigMap, copyChanged);
  const copiesOf = (kind: string | undefined) => (kind === 'ConfigMap' ? configMaps : secrets);
  const accounts = watchAccounts(
    session.watches,
    client,
    (account) => (account ? touch(account) : invalidate()),
    concerns,
  );
  const workloads = new Workloads(session.watches, client, (workload) => {
    if (!workload) return invalidate();
    touch(workload);
    touch(namespaceTarget(workload.namespace ?? ''));
  });

  // A thousand objects may share one watch on the accounts, and few of those are any one's business.
  function concerns({ metadata: { namespace = '', annotations } }: KubeObject): boolean {
    for (const key in annotations) if (annotations[key] === owner) return true;
    return namespaces.stateOf(namespace) === 'chosen';
  }

  function touchNamespace(namespace: string, withAccounts = true): void {
    touch(namespaceTarget(namespace));
    for (const workload of listed) touch({ ...workload, namespace });
    for (const workload of waves ? workloads.inNamespace(namespace) : []) touch(workload);
    for (const { metadata } of withAccounts ? accounts.inNamespace(namespace) : [])
      touch(targetOf('ServiceAccount', metadata));
  }

  function copyChanged(update?: Update<CachedCopy>): void {
    if (!update) return invalidate();
    const { before, after } = update;
    // New content is no news to the accounts.
    const sameOwner = before && after && before.owner === after.owner;
    touchNamespace((after ?? before)?.metadata.namespace ?? '', !sameOwner);
  }

  const placements = listPlacements(context, object, ofSpec);
  const namespaces = await watchNamespaces(context, object, placements, touchNamespace);
  // A wave has passed only if the workloads there stay available.
  const isInWave = (namespace: string) =>
    waves && (namespace === ALL || namespaces.waveOf(namespace) < waves.length);
  const workloadsIn = (namespace: string) => (isInWave(namespace) ? EVERY_WORKLOAD : listed);
  await watchPlacements(
    placements,
    ({ placement: { kind, name, namespace, accounts: chosen }, wanted }) => [
      () => copiesOf(kind).watch(namespace, name),
      ...chosen.map((account) => () => accounts.watch(namespace, account)),
      ...(wanted ? workloadsIn(namespace) : []).map(
        (workload) => () => workloads.watch(namespace, workload),
      ),
    ],
    namespaces,
  );
  for (const cache of [secrets, configMaps, accounts, workloads]) cache.dropUnanswered();
  return {
    client,
    placements,
    namespaces,
    copiesOf,
    accounts,
    listed,
    workloads,
    concerns,
    touchNamespace,
  };
}
