import { type KubeObject, keyOf, type Resource } from '../base/resource.ts';
import { count, firstFew } from '../base/text.ts';
import { MINUTE } from '../base/time.ts';
import type { Runtime } from '../controller/runtime.ts';
import { type Change, isBookkeeping, subjectOf } from './change.ts';

/** How long news may wait for more: while writes go on, and when it is only of routine renewals. */
const WAIT = { busy: MINUTE, routine: 5 * MINUTE };

const VERBS = {
  Delivered: 'delivered to',
  Rotated: 'updated',
  Repaired: 'repaired',
  Withdrawn: 'withdrew from',
  Restarted: 'restarted',
};

type News = keyof typeof VERBS;
type Done = Pick<Change, 'target' | 'effect' | 'first' | 'routine'>;

/** What has been written for one object, gathered for one log line and one Event. */
export interface Journal {
  targets: Map<News, Set<string>>;
  since: number;
  routine: boolean;
}

interface About {
  resource: Resource;
  object: KubeObject;
}

export const emptyJournal = (): Journal => ({ targets: new Map(), since: Infinity, routine: true });

function newsOf({ effect, first, routine }: Done, wasInOrder: boolean): News {
  if (effect === 'restart') return 'Restarted';
  if (effect === 'withdraw') return 'Withdrawn';
  if (wasInOrder && !routine) return 'Repaired';
  return effect === 'create' || first ? 'Delivered' : 'Rotated';
}

const logFields = ({ resource, object }: About) => ({
  kind: resource.kind,
  object: keyOf(object.metadata),
});

/** `wasInOrder` is whether the target had all that is wanted now, before someone changed it. */
export function addToJournal(
  { log }: Runtime,
  journal: Journal,
  about: About,
  done: Done,
  wasInOrder = false,
): void {
  if (isBookkeeping(done.effect)) return;
  const [news, target] = [newsOf(done, wasInOrder), subjectOf(done.target)];
  log.debug({ ...logFields(about), effect: done.effect, target }, `${VERBS[news]} ${target}`);
  journal.targets.set(news, (journal.targets.get(news) ?? new Set<string>()).add(target));
  journal.since = Math.min(journal.since, performance.now());
  journal.routine &&= !!done.routine;
}

/** Tells what has gathered if it is time to, and otherwise returns how long that will be. */
export function tellJournal(
  { log, events }: Runtime,
  journal: Journal,
  about: About,
  busy: boolean,
): number {
  const patience = journal.routine ? WAIT.routine : Number(busy) * WAIT.busy;
  const wait = journal.since + patience - performance.now();
  if (wait > 0) return wait;
  for (const [reason, targets] of journal.targets) {
    const message = `${VERBS[reason]} ${count(targets.size, 'target')}: ${firstFew(targets, targets.size)}`;
    log.info({ ...logFields(about), reason, targets: targets.size }, message);
    // Each new namespace and node is a delivery, which is too common for an Event.
    if (reason !== 'Delivered')
      void events.record(about.resource, about.object, { type: 'Normal', reason, message });
  }
  Object.assign(journal, emptyJournal());
  return Infinity;
}
