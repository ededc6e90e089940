import type { Delivery, Share } from '../../api/node-delivery.ts';
import { OUTPUTS } from '../../api/node-paths.ts';
import { allowedOutputs, parseSlot, slotOf, slotsFor } from '../../api/outputs.ts';
import { keyOf, refOf } from '../../base/resource.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import type { AuthFile } from '../../registry/auth-file.ts';
import { type Kept, keptOn } from '../../sources/retain.ts';
import { type CachedDelivery, type CachedSource, isReported } from './cached-delivery.ts';
import type { Digest } from './peers.ts';
import type { Pool } from './pool.ts';
import { entriesOf } from './shares.ts';

// Sealing adds a third, and etcd stores no object above 1.5 MiB.
const MAX_SEALED_KIB = 768;

/** One node, as far as it bears on what a pool sends there. */
export interface NodeInputs {
  delivery: CachedDelivery | undefined;
  /** The pool's share as it is now. */
  present: Share | undefined;
  /** The slots of the other pools. */
  others: string[];
  /** Left out while it has published no key. */
  digest?: Digest;
  /** Whether that key is trusted and the policy is in force. */
  maySeal: boolean;
}

export interface PlannedSource {
  /**
   * With `sealedBytes`, the ciphertext that is there stays. Without a digest, the agent keeps
   * whatever it has.
   */
  entry: CachedSource;
  /** Content that has yet to be sealed into the entry. */
  toSeal?: Sensitive<string>;
  /** Whether the entry stands for the source as far as it can be known. */
  current: boolean;
}

export interface SharePlan {
  share: Share;
  /** By slot, in merge order. */
  sources: Map<string, PlannedSource>;
  /** The slots that would make the NodeDelivery too large, and why. */
  leftOut: Map<string, string>;
}

/** What a pool should have on a node that it selects. */
export function planShare(pool: Pool, node: NodeInputs): SharePlan {
  const { metadata, spec } = pool.object;
  const entries = entriesOf(node.delivery);
  // A node is not sent what it has no file for.
  const hasFile = spec.outputs.some((name) => allowedOutputs(node.delivery?.status).includes(name));
  let sources = hasFile
    ? planSources(pool, node, entries, new Map())
    : new Map<string, PlannedSource>();
  const leftOut = overBudget(sources, entries, node.others);
  // A source that does not fit has not arrived, so the one that it replaces must stay.
  if (leftOut.size > 0) sources = planSources(pool, node, entries, leftOut);

  const named = hasFile ? spec.sources.map((ref) => slotOf(spec.delivery, ref)) : [];
  const withdrawn = named.filter((slot) => !sources.has(slot));
  // The image must not overtake the credentials that it is pulled with.
  const hasCredentials = pool.content.sources.every(
    ({ ref, state }) =>
      state !== 'unreadable' &&
      state !== 'pending' &&
      (sources.get(slotOf(spec.delivery, ref))?.current ?? true),
  );
  const share = {
    pool: metadata.name,
    sources: [...sources.keys()],
    outputs: spec.outputs,
    withdrawn: withdrawn.length > 0 ? withdrawn : undefined,
    image: spec.image,
    digest: spec.image && ((hasCredentials && pool.image) || node.present?.digest),
  };
  return { share, sources, leftOut };
}

function planSources(
  { object: { spec }, content }: Pool,
  node: NodeInputs,
  entries: Map<string, CachedSource>,
  tooLarge: Map<string, string>,
): Map<string, PlannedSource> {
  const held = new Map(
    node.present?.sources.map(parseSlot).map((one) => [keyOf(one), one.delivery]),
  );
  const planSlot = (kept: Kept<AuthFile>, delivery: Delivery): PlannedSource => {
    const slot = slotOf(delivery, refOf(kept.source));
    const asItIs = { entry: entries.get(slot) ?? parseSlot(slot), current: false };
    return tooLarge.has(slot) ? asItIs : (planSource(kept, asItIs.entry, node) ?? asItIs);
  };
  const hasArrived = (kept: Kept<AuthFile>) => {
    const { entry, toSeal } = planSlot(kept, spec.delivery);
    // Ciphertext replaces ciphertext in one write. A mount comes when kubelet gets round to it.
    return (
      !!toSeal ||
      !!entry.sealedBytes ||
      !!node.delivery?.status?.delivered?.includes(entry.digest ?? '')
    );
  };

  const sources = new Map<string, PlannedSource>();
  for (const kept of keptOn(content, [...held.keys()], hasArrived)) {
    const isReplaced = !content.record.sources?.includes(kept.source);
    const delivery = ((isReplaced || !kept.content) && held.get(kept.source)) || spec.delivery;
    const slot = slotOf(delivery, refOf(kept.source));
    // An error in reading a source that has been withdrawn does not bring it back.
    if ((kept.content && !tooLarge.has(slot)) || held.has(kept.source))
      sources.set(slot, planSlot(kept, delivery));
  }
  return sources;
}

/** Nothing if the entry has to stay as it is for now. */
function planSource(
  { source, content, hold }: Kept<AuthFile>,
  present: CachedSource,
  node: NodeInputs,
): PlannedSource | undefined {
  if (hold && present.digest) return { entry: present, current: true };
  if (!content || !node.digest) return undefined;

  const { namespace, name, delivery } = present;
  const entry = { namespace, name, delivery, digest: node.digest(source, content) };
  if (delivery === 'Mounted') return { entry, current: true };
  const isSealed = present.digest === entry.digest && present.sealedBytes;
  if (isSealed && !failedToOpen(present, node.delivery)) return { entry: present, current: true };
  return node.maySeal ? { entry, toSeal: content.text, current: true } : undefined;
}

/**
 * An agent that has seen this ciphertext and could write its file, yet has not delivered it, could
 * not open it.
 */
function failedToOpen(entry: CachedSource, delivery: CachedDelivery | undefined): boolean {
  const { spec = {}, status } = delivery ?? {};
  if (!isReported(delivery) || status?.delivered?.includes(entry.digest ?? '')) return false;
  return OUTPUTS.filter(
    (output) => !status?.failedOutputs?.some(({ name }) => name === output),
  ).some((output) => slotsFor(spec, output).includes(slotOf(entry.delivery, entry)));
}

/** What is already sealed keeps its place; what has to be sealed takes the room that is left. */
function overBudget(
  wanted: Map<string, PlannedSource>,
  entries: Map<string, CachedSource>,
  others: string[],
): Map<string, string> {
  const leftOut = new Map<string, string>();
  const sealedSize = (slot: string) => entries.get(slot)?.sealedBytes ?? 0;
  const slots = new Set([...others, ...wanted.keys()]);
  let size = slots.values().reduce((sum, slot) => sum + sealedSize(slot), 0);
  for (const [slot, { toSeal }] of wanted) {
    const growth = toSeal ? Buffer.byteLength(toSeal.reveal()) - sealedSize(slot) : 0;
    if (growth <= 0 || size + growth <= MAX_SEALED_KIB * 1024) size += growth;
    else
      leftOut.set(slot, `it would take the sources sealed for one node past ${MAX_SEALED_KIB} KiB`);
  }
  return leftOut;
}
