import { afterFailure, afterSuccess, backoffFor } from './backoff.ts';
import type { Change } from './change.ts';
import type { Context } from './driver.ts';
import { addToJournal } from './journal.ts';
import type { Verdict } from './limit.ts';

/** Starts the writes that are allowed, in place of whatever was queued for their targets. */
export function apply({ cluster, delivery, state, writes }: Context, verdicts: Verdict[]): void {
  for (const { key, allowed, retry = false, contested, failure } of verdicts) {
    writes.cancel(key);
    if (allowed) writes.add(key, allowed, retry);
    if (contested && failure)
      void cluster.events.emit(delivery.resource, state.object, {
        type: 'Warning',
        reason: 'Contested',
        message: `${failure.subject}: ${failure.message}`,
      });
  }
  writes.start();
}

/** Carries out one change, and notes how that went. */
export async function attempt(context: Context, key: string, change: Change): Promise<void> {
  const { state, cluster, delivery } = context;
  const [known, observation] = [state.targets.get(key), state.observation];
  // While the targets are being observed anew, every one of them is about to be planned again.
  if (!known || !observation) return;
  const wasInOrder = known.inOrderAt === observation.version;
  const before = backoffFor(change, known.backoff);
  try {
    if ((await observation.observed.write(change.write)) !== 'outdated') {
      known.backoff = afterSuccess(change, before);
      const about = { resource: delivery.resource, object: state.object };
      addToJournal(cluster, state.journal, about, change, wasInOrder);
    }
  } catch (error) {
    known.backoff = afterFailure(change, before, error);
  }
}

/** After every attempt, also one that wrote nothing: a plan made while it ran was not queued. */
export function planAgain({ state, touch }: Context, key: string) {
  const known = state.targets.get(key);
  if (known) touch(known.target);
}
