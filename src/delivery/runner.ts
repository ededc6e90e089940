import type { DataRef } from '../api/copies.ts';
import { needsApproval } from '../api/holds.ts';
import type { CopyName } from '../api/placements.ts';
import type { DeliveringObject, ReportedObject } from '../api/schema.ts';
import { ownerName } from '../base/resource.ts';
import { Controller, type Session } from '../controller/controller.ts';
import type { Problem } from '../controller/problem.ts';
import type { Running } from '../controller/runtime.ts';
import type { Outcome } from '../controller/status.ts';
import { WatchSet } from '../kube/shared-watches.ts';
import { Applier, type Work } from './applier.ts';
import { apply, attempt, planAgain } from './apply.ts';
import { type Change, namespaceTarget, subjectOf } from './change.ts';
import type { Cluster } from './cluster.ts';
import type { Context, Delivery } from './driver.ts';
import { stopOf, type Verdict } from './limit.ts';
import { passOver } from './plan.ts';
import { reconcile } from './reconcile.ts';
import { outcomeOf } from './report.ts';
import { stateOf } from './state.ts';

/** What the controller would do for an object, and why it would not be Ready. */
export interface Preview {
  changes: (Pick<Change, 'target' | 'effect' | 'routine'> & { held?: boolean; wave?: number })[];
  problems: Problem[];
  status?: Outcome['status'];
  /** Whether it would lose a source whose export remains. */
  losesExported?: boolean;
}

/** The two ways to run a kind: for good in the controller, and once in `keyward diff`. */
export interface Runner<T extends ReportedObject = ReportedObject> {
  start(): Running;
  claim?(object: T): CopyName;
  /** The sources whose content its targets lose if those go. */
  sources?(object: T): DataRef[];
  /** For a kind that writes nothing itself: the sources that it lets other objects use. */
  offers?(object: T): DataRef[];
  preview(object: T): Promise<Preview>;
}

export function runnerFor<T extends DeliveringObject, C, W>(
  cluster: Cluster,
  typed: Delivery<T, C, W>,
): Runner<T> {
  // The engine hands a kind's objects, content and writes back to it unopened.
  const delivery = typed as unknown as Delivery;
  return {
    start: () => start(cluster, delivery),
    claim: delivery.claim,
    sources: delivery.sources?.withdrawAfter && delivery.sources.of,
    preview: (object) => preview(cluster, delivery, object),
  };
}

export function contextFor(
  cluster: Cluster,
  delivery: Delivery,
  session: Session<DeliveringObject>,
  object: DeliveringObject,
): Context {
  const state = stateOf(object, delivery.brake);
  const work: Work = {
    run: (key, change) => attempt(context, key, change),
    ended: (key) => planAgain(context, key),
  };
  const context: Context = {
    cluster,
    session,
    delivery,
    owner: ownerName(delivery.resource, object),
    state,
    writes: new Applier(work, session.signal),
    driver: (...given) => driver(...given),
    touch(target) {
      const key = subjectOf(target);
      context.writes.cancel(key);
      state.dirty.set(key, target);
      session.wake();
    },
    invalidate() {
      state.outdated = true;
      session.wake();
    },
  };
  const driver = delivery.driver(context, object);
  return context;
}

function start(cluster: Cluster, delivery: Delivery): Running {
  const { resource, claim } = delivery;
  const controller = new Controller(cluster, {
    resource,
    reconciler(session, first) {
      const context = contextFor(cluster, delivery, session, first);
      return (object) => reconcile(context, object, apply);
    },
    onUpdate({ before, after } = { key: '' }) {
      if (after && claim) cluster.claims.expect(ownerName(resource, after), after, claim(after));
      else if (before && !after) cluster.claims.drop(ownerName(resource, before));
    },
  });
  if (delivery.sources?.withdrawAfter) cluster.takers.include(() => controller.objects());
  const upkeep = delivery.upkeep?.();
  return {
    ready: () => controller.ready() && (upkeep?.ready() ?? true),
    lacking: () => controller.lacking(),
    done: Promise.all([controller.done, upkeep?.done]),
  };
}

async function preview(
  cluster: Cluster,
  delivery: Delivery,
  object: DeliveringObject,
): Promise<Preview> {
  let woken = Promise.withResolvers<void>();
  const session: Session<DeliveringObject> = {
    watches: new WatchSet(cluster.watches),
    signal: cluster.signal,
    wake: (delay) => (delay ? undefined : woken.resolve()),
    patch: () => Promise.resolve(object),
  };
  // A source that is gone withdraws every copy, and that it takes five minutes makes it no less so.
  const { sources } = delivery;
  const atOnce = sources?.withdrawAfter ? { ...sources, withdrawAfter: () => '0s' } : sources;
  const context = contextFor(cluster, { ...delivery, sources: atOnce }, session, object);
  const latest = new Map<string, Verdict>();
  const collect = (_: unknown, verdicts: Verdict[]) => {
    for (const verdict of verdicts) latest.set(verdict.key, verdict);
  };
  for (; ; await woken.promise) {
    woken = Promise.withResolvers();
    await reconcile(context, object, collect);
    const { observation } = context.state;
    if (!observation?.complete || context.state.totals.count('unanswered') > 0) continue;
    const pass = passOver(context, observation);
    const changes = [...latest.values()].flatMap((verdict) => {
      const { plan, target } = verdict;
      // What waits for its namespace's copy shares that copy's lot.
      const copy = plan?.waits && latest.get(subjectOf(namespaceTarget(target.namespace ?? '')));
      const { stoppedBy, plan: { stage } = {} } = copy || { plan };
      return (plan?.changes ?? []).map((change) => ({
        ...change,
        held: needsApproval(stopOf(pass, verdict, change)?.reason ?? stoppedBy ?? ''),
        wave: stage && change.effect !== 'create' ? stage.wave + 1 : undefined,
      }));
    });
    const { problems, status } = outcomeOf(context, pass);
    return { changes, problems, status, losesExported: !!observation.otherTakers };
  }
}
