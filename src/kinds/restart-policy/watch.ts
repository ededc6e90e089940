import { specPlacements } from '../../api/placements.ts';
import type { TargetingObject } from '../../api/schema.ts';
import { ALL, homeOf } from '../../api/targets.ts';
import type { Problem } from '../../controller/problem.ts';
import { namespaceTarget, type Target } from '../../delivery/change.ts';
import { problemsAt } from '../../delivery/clear-up.ts';
import type { Context } from '../../delivery/driver.ts';
import { type Namespaces, watchNamespaces } from '../../delivery/drivers/namespaces.ts';
import { listPlacements, watchPlacements } from '../../delivery/drivers/placements.ts';
import { type CachedWorkload, Workloads } from '../../delivery/drivers/workloads.ts';
import { WORKLOADS } from '../../kube/resources.ts';
import type { Following } from './following.ts';
import { PLACEMENT } from './names.ts';
import type { RestartPolicy } from './schema.ts';

/** The namespaces that a policy chooses, and the workloads in them. */
export interface Watched {
  namespaces: Namespaces;
  workloads: Workloads;
  /** Nothing for one in a namespace that is not chosen. */
  workloadAt(this: void, target: Target): CachedWorkload | undefined;
  targets(this: void): Iterable<Target>;
  /** Why some of them cannot be seen. */
  problems(): Problem[];
}

const KINDS = Object.keys(WORKLOADS) as (keyof typeof WORKLOADS)[];

export async function watchWorkloads(
  context: Context,
  object: RestartPolicy,
  following: Following,
): Promise<Watched> {
  const { cluster, session, touch, invalidate } = context;
  // Until the watches have answered, an event would have sources let go that are still wanted.
  let isWatching = false;
  const workloadAt = (target: Target) =>
    namespaces.stateOf(target.namespace ?? '') === 'chosen' ? workloads.get(target) : undefined;
  const changed = (target: Target) => {
    if (isWatching) following.set(target, workloadAt(target));
    touch(target);
    touch(namespaceTarget(target.namespace ?? ''));
  };
  const workloads = new Workloads(
    session.watches,
    cluster.clientFor(object as TargetingObject),
    (target) => (target ? changed(target) : invalidate()),
  );

  // It leaves nothing that must be cleared up, so it keeps no inventory and takes no finalizer.
  const ofSpec = specPlacements(object, PLACEMENT, cluster.install);
  const placements = listPlacements(context, object, ofSpec).filter(({ wanted }) => wanted);
  const namespaces = await watchNamespaces(context, object, placements, (namespace) => {
    touch(namespaceTarget(namespace));
    for (const target of workloads.inNamespace(namespace)) changed(target);
  });
  await watchPlacements(
    placements,
    ({ placement }) =>
      KINDS.map((kind) => () => workloads.watch(placement.namespace, { kind, name: ALL })),
    namespaces,
  );
  workloads.dropUnanswered();

  function* targets() {
    for (const namespace of namespaces.candidates()) {
      if (namespaces.stateOf(namespace) !== 'chosen') continue;
      yield namespaceTarget(namespace);
      yield* workloads.inNamespace(namespace);
    }
  }
  isWatching = true;
  for (const target of [...targets(), ...following.targets()])
    if (target.namespace) following.set(target, workloadAt(target));

  const problems = () =>
    placements.flatMap((one): Problem[] => {
      if (one.answered) return problemsAt(one);
      const message = 'still waiting to see their workloads';
      return [{ subject: 'namespaces', reason: 'Progressing', message }];
    });
  return { namespaces, workloads, workloadAt, targets, problems };
}

/** The general message points to `serviceAccountName`, which this kind lacks. */
export const explainReach = (problem: Problem, object: RestartPolicy): Problem =>
  problem.reason === 'NotAllowed' && problem.message.includes('serviceAccountName')
    ? { ...problem, message: `a RestartPolicy in ${homeOf(object)} serves only that namespace` }
    : problem;
