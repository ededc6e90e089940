import { type Placement, placementKey } from '../api/placements.ts';
import { ALL, homeOf } from '../api/targets.ts';
import { keyOf, kubectlName } from '../base/resource.ts';
import { MINUTE, SECOND } from '../base/time.ts';
import { type Problem, problemOf } from '../controller/problem.ts';
import type { Outcome } from '../controller/status.ts';
import { classify, hasStatus } from '../kube/errors.ts';
import { EVENTS } from '../kube/resources.ts';
import type { Context } from './driver.ts';
import { writeInventory } from './inventory.ts';
import { isInSight } from './observe.ts';
import type { WatchedPlacement } from './observed.ts';
import type { Observation } from './state.ts';

/** No watch tells that the object's own namespace has begun to terminate. */
const RECHECK = 5 * SECOND;
/** How long refusals hold up a deleted object. A grant that is merely late comes sooner. */
const PATIENCE = 2 * MINUTE;

const PRUNE_ADVICE =
  'An earlier spec may have left something there; keyward prune removes that with your own credentials';

type Remainder = Pick<Outcome, 'advice' | 'leftovers'> & { stranded?: number };

const isOutOfReach = ({ barred, mirrors }: WatchedPlacement) =>
  !!barred || mirrors.some(({ error }) => hasStatus(error, 403));

/**
 * Forgets the placements that the spec has left and that are known to be clear, and lets a deleted
 * object go. Returns what remains to be done, or nothing if the object is gone.
 */
export async function clearUp(
  context: Context,
  { observed: { placements = [] } }: Observation,
  problems: Problem[],
  busy: boolean,
): Promise<Remainder | undefined> {
  const { state, session } = context;
  const { inventory, object } = state;
  const deleting = !!object.metadata.deletionTimestamp;
  const unwanted = object.spec.suspend ? [] : placements.filter(({ wanted }) => !wanted);
  if (unwanted.length === 0 && !deleting) return {};

  // A write in flight may yet create something, and a watch that has just answered may show more.
  const settled = !busy && !state.outdated;
  const untidy = new Set(
    state.leftovers.values().flatMap((one) => [one.namespace ?? one.name, ALL]),
  );
  const isClear = (one: WatchedPlacement) =>
    settled && !one.barred && isInSight(one) && !untidy.has(one.placement.namespace);
  await forget(context, unwanted.filter(isClear));
  const recorded = new Set(inventory.placements.map(placementKey));
  const remaining = unwanted.filter(({ placement }) => recorded.has(placementKey(placement)));
  if (deleting) return await letGo(context, remaining, problems);

  const isRemovalRefused = state.leftovers
    .keys()
    .some((key) => state.targets.get(key)?.backoff?.failure?.reason === 'AccessDenied');
  const stranded = remaining.filter((one) => isOutOfReach(one) || isRemovalRefused);
  inventory.stranded = new Set(stranded.map(({ placement }) => placementKey(placement)));
  if (remaining.length > 0) session.wake(RECHECK);
  return {
    leftovers: remaining.length > 0,
    ...(stranded.length > 0 && { stranded: stranded.length, advice: PRUNE_ADVICE }),
  };
}

/**
 * An object is often deleted together with its grants. What it then leaves is not lost from sight:
 * `keyward prune` and `doctor` find whatever names an owner that is gone.
 */
async function letGo(
  context: Context,
  remaining: WatchedPlacement[],
  problems: Problem[],
): Promise<Remainder | undefined> {
  const { cluster, session, delivery, state } = context;
  const { inventory, object } = state;
  const refused = problems.some(({ reason }) => reason === 'AccessDenied');
  inventory.refusedSince = refused ? (inventory.refusedSince ?? cluster.now()) : undefined;
  const outOfPatience = cluster.now() - (inventory.refusedSince ?? Infinity) >= PATIENCE;
  const hopeless = remaining.length > 0 && (outOfPatience || (await homeIsTerminating(context)));
  const abandoned = remaining.filter(({ barred }) => hopeless || barred);
  if (abandoned.length > 0) await tellLeftBehind(context, abandoned, problems[0]);
  await forget(context, abandoned);
  if (abandoned.length === remaining.length) {
    await writeInventory(context, []);
    return undefined;
  }

  session.wake(RECHECK);
  const patch = `kubectl patch ${kubectlName(delivery.resource, object.metadata)} --type=merge -p '{"metadata":{"finalizers":null}}'`;
  return {
    leftovers: true,
    advice: `Deletion waits until its Secrets and references are gone, or for two minutes of refusals; to leave them behind now, remove the finalizer: ${patch}`,
  };
}

async function forget(context: Context, done: WatchedPlacement[]) {
  const keys = new Set(done.map(({ placement }) => placementKey(placement)));
  const { placements } = context.state.inventory;
  const rest = placements.filter((placement) => !keys.has(placementKey(placement)));
  if (rest.length < placements.length) await writeInventory(context, rest);
}

/** Asked by dry run, since a scoped install may not read Namespaces. */
async function homeIsTerminating({ cluster, state }: Context) {
  const namespace = homeOf(state.object);
  const event = { metadata: { namespace, name: 'probe' }, involvedObject: { namespace } };
  try {
    await cluster.client.create(EVENTS, event, { dryRun: true });
    return false;
  } catch (error) {
    if (!hasStatus(error, 403, 409)) throw error;
    return classify(error).cause === 'terminating';
  }
}

const describe = ({ name, namespace }: Placement) =>
  `${name} in ${namespace === ALL ? 'any namespace' : namespace}`;

async function tellLeftBehind(
  { cluster: { install, events, log }, delivery: { resource }, state }: Context,
  abandoned: WatchedPlacement[],
  problem: Problem | undefined,
): Promise<void> {
  const { name, uid } = state.object.metadata;
  const cause = problem ? ` (${problem.subject}: ${problem.message})` : '';
  const where = abandoned.map(({ placement }) => describe(placement)).join(', ');
  const message = `${keyOf(state.object.metadata)} has given up on clearing, and may have left Secrets and references behind${cause}: ${where}; keyward prune removes those of an object that is gone`;
  log.warn({ kind: resource.kind }, message);
  // Its own namespace may be terminating, and then takes no more Events.
  const metadata = { name, uid, namespace: install.namespace };
  await events.emit(resource, { metadata }, { type: 'Warning', reason: 'LeftBehind', message });
}

/** Why a placement cannot be watched. */
export function problemsAt({ placement: { namespace }, mirrors, barred }: WatchedPlacement) {
  const subject = namespace === ALL ? 'namespaces' : `namespace/${namespace}`;
  if (barred) return [{ subject, reason: 'NotAllowed', message: barred } satisfies Problem];
  const failed = mirrors.find(({ error }) => error);
  if (!failed) return [];
  const { resource, name } = failed.spec;
  const what = name ? `the ${resource.kind} ${name}` : `${resource.kind}s`;
  const where = namespace === ALL ? 'across the cluster' : 'there';
  return [problemOf(subject, `watch ${what} ${where}`, failed.error)];
}
