import { SECOND } from '../base/time.ts';
import type { Outcome } from '../controller/status.ts';
import { sourcesDigest } from '../sources/source.ts';
import { type Progress, subjectOf } from './change.ts';
import { clearUp, problemsAt } from './clear-up.ts';
import type { Context } from './driver.ts';
import { noteHold, statusOfInventory } from './inventory.ts';
import { tellJournal } from './journal.ts';
import { RULES, type Verdict } from './limit.ts';
import { problemOfHold } from './rules/approval.ts';
import type { Pass } from './state.ts';

/** While work is under way the status is written only this often, so quick work never shows. */
const REPORT_INTERVAL = 2 * SECOND;
/** Targets that fall due close together share a pass. */
const DUE_STEP = 100;

/** Keeps what the next pass and the status need to know of each verdict. */
export function track({ state, observation: { version }, now }: Pass, verdicts: Verdict[]): void {
  state.lastPassAt = now;
  for (const verdict of verdicts) {
    const { key, target, plan, terminating, delay = Infinity } = verdict;
    const counts = plan && !terminating;
    state.totals.set(key, counts ? progressOf(verdict) : undefined);
    if (counts && plan.leftover) state.leftovers.set(key, target);
    else state.leftovers.delete(key);

    const due = Math.min(plan?.due ?? Infinity, now + delay);
    if (due < Infinity) state.waiting.set(key, due);
    else state.waiting.delete(key);
    state.nextDue = Math.min(state.nextDue, due);

    const known = state.targets.get(key) ?? { target };
    if (plan?.holds && plan.changes.length === 0) known.inOrderAt = version;
    if (plan) state.targets.set(key, known);
    else state.targets.delete(key);
  }
}

function progressOf({ plan, allowed, stoppedBy, failure }: Verdict): Progress {
  const { counts, expires, notes, problems, changes = [] } = plan ?? {};
  // A hold is told of once for all its targets.
  const next = stoppedBy ? stoppedBy === 'Progressing' && changes[0] : allowed;
  const progress = { counts, expires, notes };
  if (failure) return { ...progress, problems: [failure] };
  if (stoppedBy && !next)
    return { ...progress, problems: problems?.filter(({ reason }) => reason !== 'Progressing') };
  if (problems?.length || !next || next.routine) return { ...progress, problems };
  const [subject, message] = [subjectOf(next.target), `still waiting to ${next.action}`];
  return { ...progress, problems: [{ subject, reason: 'Progressing', message }] };
}

/** Tells what was written, asks for the next pass, and returns the outcome if it is time to. */
export async function report(context: Context, pass: Pass): Promise<Outcome | undefined> {
  const { cluster, session, delivery, state, writes } = context;
  const { observation } = pass;
  if (state.dirty.size > 0) session.wake();
  const busy = writes.busy || state.dirty.size > 0;
  const about = { resource: delivery.resource, object: state.object };
  session.wake(tellJournal(cluster, state.journal, about, busy));
  session.wake(Math.max(1, observation.due - cluster.now()));
  session.wake(Math.max(DUE_STEP, state.nextDue - cluster.now()));
  // What the brake has decided must outlast this process, so that is recorded at once.
  if (observation.complete) await noteHold(context);
  if (!isTimeToReport(context, busy || state.totals.count('waiting') > 0)) return undefined;

  if (state.inventory.sources.replacement && !busy && allHaveTheSources(pass))
    state.inventory.sources = { ...state.inventory.sources, replacement: undefined };
  const outcome = outcomeOf(context, pass);
  const rest = await clearUp(context, observation, outcome.problems, busy);
  if (!rest || !observation.complete) return undefined;
  const { stranded, ...advice } = rest;
  return { ...outcome, ...advice, status: { ...outcome.status, strandedPlacements: stranded } };
}

/**
 * Until then the sources that these replaced must stay on record. Otherwise a target that a hold
 * has kept on an old source would lose that as soon as the new one cannot be read.
 */
export function allHaveTheSources({ state: { leftovers, totals }, observation }: Pass): boolean {
  const { complete, sources, observed } = observation;
  if (!complete || sources.some(({ state }) => state !== 'ready')) return false;
  return leftovers.size === 0 && totals.problemCount === 0 && !observed.summarize(totals).lagging;
}

function isTimeToReport({ session, state }: Context, underWay: boolean): boolean {
  const now = performance.now();
  const wait = underWay ? (state.busySince ??= now) + REPORT_INTERVAL - now : 0;
  if (wait > 0) session.wake(wait);
  else state.busySince = undefined;
  return wait <= 0;
}

/** Where the object stands. It costs the same however many targets there are. */
export function outcomeOf({ delivery }: Context, pass: Pass): Outcome {
  const { inventory, object, totals, approvals } = pass.state;
  const { observed, sources } = pass.observation;
  const outcome = observed.summarize(totals);
  const told = RULES.map((rule) => rule.tell(pass));
  const holds = told.flatMap(({ hold }) => hold ?? []);
  const held = holds.map(({ reason, count, approval }) => ({ reason, count, approval }));
  const notes = totals.notes().map(({ subject, message }) => ({ subject, message }));
  const ofTargets = totals.problems();
  const general = [
    ...sources.flatMap(({ problems }) => problems),
    ...outcome.problems,
    ...(observed.placements ?? []).flatMap(problemsAt),
    ...holds.map((hold) => problemOfHold(hold, delivery.resource, pass.state)),
  ];
  const distinct = new Map(general.map((one) => [`${one.subject} ${one.message}`, one]));
  return {
    ...outcome,
    problems: [...distinct.values(), ...ofTargets],
    unlisted: totals.problemCount - ofTargets.length,
    warning: outcome.warning ?? told.find(({ warning }) => warning)?.warning,
    held,
    status: {
      observedSources: sources.length > 0 ? sourcesDigest(sources) : undefined,
      ...statusOfInventory(inventory, object, !!delivery.sources?.withdrawAfter),
      ...Object.fromEntries(told.flatMap(({ status = {} }) => Object.entries(status))),
      held: held.length > 0 ? held : undefined,
      lastApproval: approvals.last,
      notes: notes.length > 0 ? notes : undefined,
      ...outcome.status,
    },
  };
}
