import type { DeliveringObject } from '../api/schema.ts';
import type { Outcome } from '../controller/status.ts';
import type { Context } from './driver.ts';
import { notePlacements, writeInventory } from './inventory.ts';
import { limit, type Verdict } from './limit.ts';
import { isOutdated, readSources, retainContent, watchTargets } from './observe.ts';
import { passOver, plan, planEverything } from './plan.ts';
import { report, track } from './report.ts';

/** Takes what `limit` has decided. The controller writes it, and `keyward diff` prints it. */
export type Apply = (context: Context, verdicts: Verdict[]) => void;

/**
 * One pass over one object, of any kind, from its sources to its status. A change to the object or
 * to a source has every target planned again. An event about one target plans that target alone.
 *
 * A pass does not wait for its writes. Each one that ends marks its target and asks for the next
 * pass, so a target that hangs holds up no other.
 */
export async function reconcile(
  context: Context,
  object: DeliveringObject,
  apply: Apply,
): Promise<Outcome | undefined> {
  const { state, cluster } = context;
  state.object = object;
  if (object.spec.suspend && object.metadata.deletionTimestamp) {
    // Deleting a suspended object leaves what it made.
    await writeInventory(context, []);
    return undefined;
  }

  let { observation } = state;
  if (!observation || isOutdated(state, observation, cluster.now())) {
    // Until this has succeeded, what was observed before is no ground for another write.
    [state.observation, state.outdated] = [undefined, false];
    const sources = await readSources(context, object);
    const content = retainContent(context, object, sources);
    observation = await watchTargets(context, object, content);
    // Before the first write there, or a crash could leave a copy that nothing knows of.
    await notePlacements(context, observation.observed.placements);
    planEverything(state, observation);
  }

  const pass = passOver(context, observation);
  const plans = plan(pass);
  const verdicts = limit(pass, plans);
  track(pass, verdicts);
  apply(context, verdicts);
  return await report(context, pass);
}
