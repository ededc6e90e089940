import { ANNOTATIONS, FINALIZER } from '../api/names.ts';
import {
  distinctPlacements,
  fitsRecord,
  type Placement,
  placementKey,
  printPlacements,
  recordedPlacements,
} from '../api/placements.ts';
import type { DeliveringObject } from '../api/schema.ts';
import type { SourceRecord } from '../api/source-record.ts';
import type { RestartRecord } from '../api/status.ts';
import { homeOf } from '../api/targets.ts';
import type { Session } from '../controller/controller.ts';
import { ProblemError } from '../controller/problem.ts';
import type { Runtime } from '../controller/runtime.ts';
import { isNotFound } from '../kube/errors.ts';
import { ANY_SOURCE } from '../sources/retain.ts';
import type { WatchedPlacement } from './observed.ts';
import { type Brake, noteOfHold } from './rules/memory.ts';

/**
 * What an object has delivered and what it still owes. With access by name only, the controller
 * cannot search the cluster for that, so it keeps it on the object: the placements in an
 * annotation, which a restore brings back, and the rest in the status.
 */
export interface Inventory {
  /** Where it may have put something. One is forgotten only when it is known to be clear. */
  placements: Placement[];
  /** The keys of those that the spec has left and that the controller can no longer reach. */
  stranded: Set<string>;
  /** Since when the removals of a deleted object have been refused. */
  refusedSince?: number;
  /** The sources whose content the targets may hold. */
  sources: SourceRecord;
  /** The content that its workloads have been or are being restarted for. */
  restarts: RestartRecord;
  /** The same for those in the source's namespace, which has no copy to note that on. */
  restartsAtSource?: RestartRecord;
}

/** The part of a pass's context that keeping the inventory takes. */
interface Context {
  cluster: Runtime;
  session: Session<DeliveringObject>;
  state: { object: DeliveringObject; inventory: Inventory; brake: Brake };
}

export function inventoryOf({ metadata, status }: DeliveringObject): Inventory {
  // A status from version 0.1 does not list its sources, so a target may hold any.
  const { sources = [ANY_SOURCE], replacement, withdrawals } = status ?? {};
  // Revisions are keyed with the UID. In a status that was restored they would all look new.
  const isOwn = (status?.restarts?.uid ?? metadata.uid) === metadata.uid;
  return {
    placements: [],
    stranded: new Set(),
    sources: status?.conditions ? { sources, replacement, withdrawals } : {},
    restarts: isOwn ? { revision: status?.restartedFor, owed: status?.restarts?.owed } : {},
    restartsAtSource: isOwn ? status?.restarts?.atSource : undefined,
  };
}

/** The inverse of `inventoryOf`. */
export function statusOfInventory(
  { sources, restarts: { revision, owed }, restartsAtSource: atSource }: Inventory,
  { metadata: { uid } }: DeliveringObject,
  keepsSources: boolean,
): DeliveringObject['status'] {
  const restarts = revision ? { uid, owed, atSource } : undefined;
  return { ...(keepsSources && sources), restartedFor: revision, restarts };
}

/** Keeps the brake's hold in an annotation, since a restore brings back no status. */
export async function noteHold({ session, state }: Context) {
  const { annotations, deletionTimestamp } = state.object.metadata;
  const note = noteOfHold(state.brake);
  if (deletionTimestamp || note === annotations?.[ANNOTATIONS.held]) return;
  const metadata = { annotations: { [ANNOTATIONS.held]: note ?? null } };
  state.object = await session.patch({ metadata });
}

/**
 * Every placement on record. Those in memory count too, since `kubectl replace` drops the
 * annotation. But a stranded one that has left an annotation which is still there has been cleared
 * by `keyward prune`.
 */
export function readPlacements({ state }: Context): Placement[] {
  const { inventory, object } = state;
  const isAnnotated = object.metadata.annotations?.[ANNOTATIONS.placements] !== undefined;
  const remembered = inventory.placements.filter(
    (placement) => !isAnnotated || !inventory.stranded.has(placementKey(placement)),
  );
  inventory.placements = distinctPlacements([...remembered, ...recordedPlacements(object)]);
  return inventory.placements;
}

/**
 * Records the placements that are about to be written to. One that was never within reach is left
 * out, so that an object which never had its grants can be deleted without them.
 */
export async function notePlacements(
  context: Context,
  watched: WatchedPlacement[] | undefined,
): Promise<void> {
  if (!watched) return;
  const { inventory, object } = context.state;
  const added = watched.filter(({ wanted, granted }) => wanted && granted && !object.spec.suspend);
  const all = distinctPlacements([...inventory.placements, ...added.map((one) => one.placement)]);
  if (!fitsRecord(all))
    throw new ProblemError({
      subject: 'spec',
      reason: 'InvalidSpec',
      message:
        'too many earlier specs have left something that is not cleared up; undo the last edit, and let those be cleared first',
    });
  await writeInventory(context, all);
}

/** Writes the placements to the object, with a finalizer that holds it for as long as it has any. */
export async function writeInventory(
  { cluster, session, state }: Context,
  placements: Placement[],
): Promise<void> {
  state.inventory.placements = placements;
  const {
    annotations,
    finalizers = [],
    resourceVersion,
    deletionTimestamp,
  } = state.object.metadata;
  const text = printPlacements(placements);
  const isHeld = finalizers.includes(FINALIZER);
  // A scoped install's right to remove a finalizer is a Role, which goes with its namespace and
  // would leave that terminating for ever. Its own namespace, where it serves others too, goes only
  // in an uninstall.
  const { namespace, namespaces } = cluster.install;
  const mayHold = !namespaces || (homeOf(state.object) === namespace && namespaces.length > 1);
  // No finalizer can be added to an object that is being deleted.
  const shouldHold = text !== undefined && (deletionTimestamp ? isHeld : mayHold);
  session.outlives = text !== undefined && !shouldHold;
  if (deletionTimestamp && !isHeld) return;
  const isRecorded = annotations?.[ANNOTATIONS.placements] === text;
  if (isRecorded && isHeld === shouldHold && !annotations?.[ANNOTATIONS.secrets]) return;

  const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
  const metadata = {
    resourceVersion,
    annotations: { [ANNOTATIONS.placements]: text ?? null, [ANNOTATIONS.secrets]: null },
    finalizers: shouldHold ? [...others, FINALIZER] : others,
  };
  try {
    state.object = await session.patch({ metadata });
  } catch (error) {
    if (!deletionTimestamp || !isNotFound(error)) throw error;
  }
}
