import { adoptionOf } from '../../../api/copiers.ts';
import { type DataRef, locationOf } from '../../../api/copies.ts';
import { ANNOTATIONS } from '../../../api/names.ts';
import type { Problem } from '../../../controller/problem.ts';
import { type Change, type Plan, type Target, targetOf } from '../../change.ts';
import type { CachedCopy, Content } from '../../copies.ts';
import { withdrawalOf } from '../../owned-secret.ts';
import { takingOver } from '../../take-over.ts';
import { hasValues } from '../../worse.ts';
import { isOffLimits } from '../namespaces.ts';
import {
  refOfCopy,
  renewing,
  replacing,
  restoring,
  unmark,
  wantedCopy,
  writeOf,
} from './changes.ts';
import {
  awaitsSuccessor,
  belongs,
  type CopyPlan,
  type Inputs,
  POLL,
  type Write,
} from './inputs.ts';
import { adoptable, whyNotTakenOver } from './others.ts';
import { planAccount } from './plan-account.ts';
import { haveRolled, planWorkload, recordAfter, restartMarks, templateToken } from './restart.ts';
import { withStage } from './stage.ts';

/** A target is a namespace, for the copies there, or an account or a workload in one. */
export function planTarget(
  target: Target,
  inputs: Inputs,
  wasInOrder: boolean,
): Plan<Write> | undefined {
  const namespace = target.namespace ?? target.name;
  const state = inputs.stateOf(namespace);
  // It may be in any wave, and until that is known the rollout is not over.
  if (state === 'unknown' && inputs.waves && target.kind === 'Namespace')
    return { changes: [], stage: { wave: inputs.waves.count, behind: true } };
  if (isOffLimits(state)) return undefined;
  const ref = { ...inputs.copy, namespace };
  const copy = state === 'chosen' ? planCopy(ref, inputs, wasInOrder) : undefined;
  if (target.kind === 'ServiceAccount') return planAccount(target, copy, inputs);
  const plan =
    target.kind === 'Namespace'
      ? planNamespace(namespace, copy, inputs)
      : planWorkload(target, copy, inputs.restarts);
  return withStage(target, plan, copy, inputs);
}

const conflictAt = (ref: DataRef, message: string): Problem => ({
  subject: locationOf(ref),
  reason: 'Conflict',
  message,
});

const taken = (ref: DataRef, why: string): CopyPlan => ({
  state: 'taken',
  problem: conflictAt(ref, why),
});

const leftTo = (rival: string, ref: DataRef, { now }: Inputs): CopyPlan => ({
  ...taken(ref, `${rival} wants this name too`),
  due: now() + POLL,
});

const locationOfCopy = (copy: CachedCopy) => locationOf(refOfCopy(copy));

function planCopy(ref: DataRef, inputs: Inputs, wasInOrder: boolean): CopyPlan {
  // The restart that is owed beside a source must not be dropped while the copies cannot be seen.
  if (inputs.sources.has(locationOf(ref))) return planOnSource(ref, inputs);
  if (!inputs.copies.covers(ref)) return { state: 'unknown' };
  if (inputs.upstream.has(locationOf(ref))) {
    // Copies in a circle would keep each other alive after the real source is deleted.
    const message = "this object's source is a copy of it, so copying would go in a circle";
    return { state: 'unknown', problem: conflictAt(ref, message) };
  }

  const existing = inputs.copies.get(ref);
  if (existing && !existing.owner) return planTakeOver(ref, existing, inputs);
  if (existing && existing.owner !== inputs.owner)
    return taken(ref, `it belongs to ${existing.owner}`);
  const rival = !existing && inputs.rival(ref.namespace);
  if (rival) return leftTo(rival, ref, inputs);

  // A renamed copy starts from the one that it replaces, or it would lose the logins of a source
  // that cannot be read.
  const rendered = inputs.render(existing ?? ownCopies(ref.namespace, inputs)[0]);
  if (typeof rendered === 'string') return { state: rendered === 'none' ? 'withdrawn' : 'unknown' };
  const marks = restartMarks(inputs.restarts, ref.namespace, existing, wasInOrder);
  const annotations = { ...rendered.annotations, ...marks };
  const change = writeOf(ref, { ...rendered, annotations }, existing, inputs.owner);
  const mark = { ...existing?.metadata.annotations, ...marks }[ANNOTATIONS.restart];
  const restartToken = mark ? templateToken(mark) : undefined;
  if (change) {
    const held = wasInOrder ? undefined : contentAtStake(ref, existing, rendered.content, inputs);
    const meanwhile = held && existing && restoring(existing, held, inputs);
    const planned = held ? replacing(change, held, rendered, inputs) : { change };
    return { state: 'coming', ...planned, meanwhile, restartToken };
  }

  const isPaid = restartToken && haveRolled(inputs.restarts, ref.namespace, restartToken);
  return {
    state: 'current',
    restartToken,
    change: isPaid && existing ? unmark(existing) : undefined,
  };
}

function planTakeOver(ref: DataRef, existing: CachedCopy, inputs: Inputs): CopyPlan {
  const theirs = adoptable(existing, inputs);
  if (typeof theirs === 'string') return taken(ref, theirs);
  const rival = inputs.rival(ref.namespace);
  if (rival) return leftTo(rival, ref, inputs);
  const rendered = inputs.render(undefined);
  if (typeof rendered === 'string') return { state: 'unknown' };
  const refusal = whyNotTakenOver(theirs, rendered);
  if (refusal) return taken(ref, refusal);

  const { copier, source, found } = theirs;
  const annotations = {
    ...rendered.annotations,
    // It is a first delivery, which is no news to a workload.
    [ANNOTATIONS.revision]: inputs.restarts?.record.revision ?? null,
    [ANNOTATIONS.restart]: null,
    [ANNOTATIONS.adoptedFrom]: adoptionOf(copier, source),
  };
  const { wanted } = takingOver(wantedCopy(ref, { ...rendered, annotations }, inputs.owner), found);
  const change: Change<Write> = {
    target: targetOf(existing.kind, ref),
    effect: 'update',
    first: true,
    write: { action: 'update', wanted, existing: found },
    action: `take it over from ${copier}`,
    intent: `adopt ${rendered.content.digest}`,
    size: rendered.content.size,
  };
  const isStale = found.content !== rendered.content && hasValues(found.content);
  const planned = isStale ? replacing(change, found.content, rendered, inputs) : { change };
  return { state: 'coming', ...planned };
}

/** What the namespace would give up for new content. A copy with no value in it holds nothing. */
function contentAtStake(
  { namespace }: DataRef,
  existing: CachedCopy | undefined,
  wanted: Content,
  { delivered }: Inputs,
): Content | undefined {
  if (!existing || existing.content === wanted) return undefined;
  const held = delivered.get(namespace) ?? existing.content;
  return held && held !== wanted && hasValues(held) ? held : undefined;
}

function planOnSource(ref: DataRef, inputs: Inputs): CopyPlan {
  const { servesItself, render, restarts } = inputs;
  const atSource = restarts?.atSource;
  if (!servesItself)
    return taken(
      ref,
      'it is a source of this object, so no copy may take its name; give the copy another, or leave that namespace out',
    );
  if (typeof render(undefined) === 'string') return { state: 'unknown' };
  if (!restarts || !atSource || atSource.revision === restarts.record.revision)
    return { state: 'current', restartToken: atSource?.owed };

  // Nothing is written here, but the restart must get past the same rules as a copy.
  const [{ namespace }, { content }] = [ref, restarts];
  const record = recordAfter(atSource, restarts.object, restarts.record.revision);
  const change: Change<Write> = {
    target: targetOf(ref.kind ?? 'Secret', ref),
    effect: 'check',
    write: { action: 'accept', namespace, record, content },
    action: 'take up its new content',
    intent: content.digest,
  };
  const planned = replacing(change, inputs.delivered.get(namespace), { content }, inputs);
  return { state: 'coming', ...planned, restartToken: record.owed };
}

function ownCopies(namespace: string, { names, copies, owner }: Inputs): CachedCopy[] {
  return names
    .flatMap((name) => copies.get({ ...name, namespace }) ?? [])
    .filter((copy) => copy.owner === owner);
}

function planNamespace(
  namespace: string,
  copy: CopyPlan | undefined,
  inputs: Inputs,
): Plan<Write> | undefined {
  const wanted = locationOf({ ...inputs.copy, namespace });
  const own = ownCopies(namespace, inputs);
  const leftovers = own
    .filter((one) => !(belongs(copy) && locationOfCopy(one) === wanted))
    // One that someone's finalizer holds has been deleted already, and a source is never ours to
    // delete.
    .filter((one) => !one.mayBeClone && !one.metadata.deletionTimestamp)
    .filter((one) => !inputs.sources.has(locationOfCopy(one)));
  if (!copy && leftovers.length === 0) return undefined;

  const withdrawals = leftovers
    .filter((one) => locationOfCopy(one) === wanted || !awaitsSuccessor(copy))
    .map((one) => withdrawalOf(one, 'delete the copy'));
  // A renamed copy stays until the accounts have moved on to the new name.
  const waits =
    belongs(copy) &&
    !copy?.change &&
    withdrawals.some(({ target }) => inputs.isAttached(namespace, target.name));
  const message = 'its accounts still refer to the old copy';
  const problem: Problem | undefined = waits
    ? { subject: `namespace/${namespace}`, reason: 'Progressing', message }
    : copy?.problem;
  const [withdrawn] = copy?.change ? [] : leftovers;
  const renewal = withdrawn && renewing(withdrawn, inputs);
  return {
    meanwhile: copy?.meanwhile ?? renewal?.change,
    changes: copy?.change ? [copy.change, ...withdrawals] : withdrawals,
    waits,
    problems: problem && [problem],
    counts: copy && { matchedNamespaces: 1, deliveredNamespaces: Number(copy.state === 'current') },
    holds: own.length > 0,
    leftover: leftovers.length > 0,
    due: waits ? inputs.now() + POLL : (copy?.due ?? renewal?.due),
  };
}
