import type { DataRef } from '../api/copies.ts';
import { needsExport, whyOutOfReach } from '../api/install.ts';
import { placementKey } from '../api/placements.ts';
import type { DeliveringObject } from '../api/schema.ts';
import { homeOf } from '../api/targets.ts';
import { parseDuration, SECOND, waitAtMost } from '../base/time.ts';
import { sameApartFromStatus } from '../controller/controller.ts';
import { isCurrent, type MirrorState } from '../kube/mirror.ts';
import { ExportGate } from '../sources/exports.ts';
import { type Retention, retain } from '../sources/retain.ts';
import { forbiddenSource, readSource, type Source, sourcesDigest } from '../sources/source.ts';
import type { Context } from './driver.ts';
import type { WatchedPlacement } from './observed.ts';
import type { Observation, State } from './state.ts';

/** How long to wait for new watches. After that, the targets that have answered are served. */
const PATIENCE = 5 * SECOND;

export function isOutdated(state: State, { object, due }: Observation, now: number): boolean {
  // Whatever waits for a time would be put off for as long as the clock has stepped back.
  const steppedBack = now < state.lastPassAt - SECOND;
  return state.outdated || steppedBack || now >= due || !sameApartFromStatus(object, state.object);
}

export const hasAnswered = ({ synced, error }: MirrorState) => synced || !!error;

/** Whether the plans show all that the object has there. */
export const isInSight = ({ mirrors, labelsUnknown }: WatchedPlacement) =>
  !labelsUnknown && mirrors.every(isCurrent);

/** A watch that hangs is waited for once, and not again at every change. */
const waitedFor = new WeakSet<MirrorState>();

export async function waitForAnswers(mirrors: MirrorState[]): Promise<void> {
  const silent = mirrors.filter((mirror) => !hasAnswered(mirror) && !waitedFor.has(mirror));
  if (silent.length === 0) return;
  const answers = silent.map(({ settled }) => settled);
  await waitAtMost(PATIENCE, answers);
  for (const mirror of silent) waitedFor.add(mirror);
}

interface Sources {
  all: Source<unknown>[];
  /** When to ask again whether the exports still offer them. */
  due: number;
}

/** Reads each source by name: as the object's account, or through the export that offers it. */
export async function readSources(
  { cluster, session, delivery: { sources }, invalidate }: Context,
  object: DeliveringObject,
): Promise<Sources> {
  if (!sources || object.metadata.deletionTimestamp) return { all: [], due: Infinity };
  const client = cluster.clientFor(object);
  const exports = new ExportGate(cluster, session.watches, homeOf(object), invalidate);

  const read = async (ref: DataRef): Promise<Source<unknown>> => {
    const isExported = needsExport(cluster.install, object, ref.namespace);
    const offer = isExported ? await exports.admit(ref) : undefined;
    if (offer && 'refusal' in offer) return offer.refusal;
    const barred = !offer && whyOutOfReach(cluster.install, object, ref.namespace);
    if (barred) return forbiddenSource(ref, barred);

    const { namespace, name } = ref;
    const spec = { ...sources.watch(ref), namespace, name };
    const mirror = session.watches.use(client, spec, invalidate);
    await waitForAnswers([mirror]);
    const source = readSource(mirror, ref, offer?.through);
    return sources.narrow?.(source, object) ?? source;
  };
  return { all: await Promise.all(sources.of(object).map(read)), due: exports.due };
}

/** Decides what the targets keep of a source that is gone, invalid, unreadable or replaced. */
export function retainContent(
  { cluster, delivery, state: { inventory } }: Context,
  object: DeliveringObject,
  sources: Sources,
): Retention<unknown> {
  const withdrawAfter = parseDuration(delivery.sources?.withdrawAfter?.(object) ?? '0');
  const content = retain(sources.all, inventory.sources, withdrawAfter, cluster.now());
  inventory.sources = content.record;
  return { ...content, due: Math.min(content.due, sources.due) };
}

export async function watchTargets(
  { cluster, driver, session, state: { inventory } }: Context,
  object: DeliveringObject,
  content: Retention<unknown>,
): Promise<Observation> {
  const observed = await driver(object, content);
  session.watches.sweep();
  const { sources, kept } = content;
  const { placements = [] } = observed;
  const unread = sources.some(({ state }) => state === 'pending');
  const recorded = new Set(inventory.placements.map(placementKey));
  const hidden = placements.filter(
    (one) => recorded.has(placementKey(one.placement)) && !isInSight(one),
  );
  return {
    object,
    sources,
    observed,
    version: [
      object.metadata.generation,
      sourcesDigest(sources),
      kept.length,
      observed.version,
    ].join(),
    complete: !unread && placements.every(({ answered }) => answered),
    unseen: hidden.length + Number(unread),
    otherTakers: cluster.takers.beside(object, content),
    due: Math.min(content.due, observed.due ?? Infinity),
  };
}
