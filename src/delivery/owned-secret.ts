import { type DataKind, locationOf } from '../api/copies.ts';
import { ownerOf } from '../api/marks.ts';
import { ANNOTATIONS, LABELS, MANAGER, type SecretRole, TRIAL_NAME } from '../api/names.ts';
import { own, replacing, sameJson } from '../base/json.ts';
import { keyOf, type OwnerReference, type Ref } from '../base/resource.ts';
import { Sensitive } from '../base/sensitive.ts';
import { MINUTE } from '../base/time.ts';
import { ProblemError, problemOf } from '../controller/problem.ts';
import type { Client } from '../kube/client.ts';
import { dataResource, splitData } from '../kube/config-maps.ts';
import { classify } from '../kube/errors.ts';
import type { Secret } from '../kube/resources.ts';
import { type Change, targetOf } from './change.ts';
import { fieldsOfData } from './managed-fields.ts';

/** Each attempt that has to be undone leaves pods without the Secret for a moment. */
const RETRY_REPLACEMENT = 10 * MINUTE;

export interface Owner {
  role: SecretRole;
  /**
   * `Kind/namespace/name`. By name and not by UID, so that a restore from backup still finds its
   * own.
   */
  name: string;
}

/** Labels or annotations. One that is null must not be there. */
export type Marks = Record<string, string | null>;

/** It may also describe a ConfigMap, which is handled as a Secret with no type. */
export interface WantedSecret {
  ref: Ref & { kind?: DataKind };
  owner: Owner;
  type: string | undefined;
  /** In base64, as the API has it. */
  data: Sensitive<Record<string, string>>;
  ownerReferences?: OwnerReference[];
  labels?: Marks;
  annotations?: Marks;
  /** Whether an update also cuts `managedFields` down to the data. */
  trimsFields?: boolean;
}

export type SecretChange =
  | { action: 'create'; wanted: WantedSecret }
  | { action: 'update'; wanted: WantedSecret; existing: Secret }
  | { action: 'replace'; wanted: WantedSecret; existing: Secret }
  | { action: 'delete'; existing: Secret };

/**
 * The marks go out with every write, but a Secret from before they existed is not rewritten for
 * their sake.
 */
function marksFor({ ref, owner, labels, annotations }: WantedSecret) {
  const location = owner.role === 'copy' && { [ANNOTATIONS.location]: keyOf(ref) };
  return {
    labels: { ...labels, [LABELS.managedBy]: MANAGER, [LABELS.role]: owner.role },
    annotations: { ...annotations, ...location, [ANNOTATIONS.owner]: owner.name },
  };
}

const withoutRemovals = (marks: Marks) =>
  Object.fromEntries(
    Object.entries(marks).flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
  );

const hasMarks = (present: Marks | undefined, wanted: Marks = {}) =>
  Object.entries(wanted).every(([key, value]) => (own(present, key) ?? null) === value);

export function secretFor(wanted: WantedSecret): Secret {
  const { ref, type, data, ownerReferences } = wanted;
  const { labels, annotations } = marksFor(wanted);
  const metadata = {
    namespace: ref.namespace,
    name: ref.name,
    labels: withoutRemovals(labels),
    annotations: withoutRemovals(annotations),
    ownerReferences,
  };
  if (ref.kind === 'ConfigMap') return { metadata, ...splitData(data.reveal()) };
  return { metadata, type, data: data.reveal() };
}

/**
 * What brings `existing` to `wanted`: nothing, a change, or `foreign` if it is not ours to change.
 */
export function planSecret(
  wanted: WantedSecret,
  existing: Secret | undefined,
): SecretChange | 'foreign' | undefined {
  if (!existing) return { action: 'create', wanted };
  if (ownerOf(existing, wanted.owner.role) !== wanted.owner.name) return 'foreign';
  if (existing.type !== wanted.type || existing.immutable)
    return { action: 'replace', wanted, existing };
  const sameOwners =
    !wanted.ownerReferences || sameJson(existing.metadata.ownerReferences, wanted.ownerReferences);
  const sameMarks =
    hasMarks(existing.metadata.labels, wanted.labels) &&
    hasMarks(existing.metadata.annotations, wanted.annotations);
  return sameOwners && sameMarks && sameJson(existing.data ?? {}, wanted.data.reveal())
    ? undefined
    : { action: 'update', wanted, existing };
}

export const withdrawalOf = (existing: Secret, action: string): Change<SecretChange> => ({
  target: targetOf(existing.kind ?? 'Secret', existing.metadata),
  effect: 'withdraw',
  loses: true,
  write: { action: 'delete', existing },
  action,
  intent: 'delete',
});

/** A cache that must know of a write at once, or the next plan would make it again. */
interface Recorder {
  record(secret: Secret): void;
  forget(secret: Secret): void;
}

/**
 * Every write is conditional on the Secret being as it was seen, so one that changed hands
 * meanwhile is never touched.
 */
export async function applySecret(
  client: Client,
  change: SecretChange,
  cache?: Recorder,
): Promise<void> {
  if (change.action === 'delete') {
    await client.delete(dataResource(change.existing.kind), change.existing.metadata);
    return cache?.forget(change.existing);
  }
  const written = await write(client, change);
  cache?.record(written);
}

function write(client: Client, change: Exclude<SecretChange, { action: 'delete' }>) {
  const { wanted } = change;
  const resource = dataResource(wanted.ref.kind);
  if (change.action === 'create') return client.createByName(resource, secretFor(wanted));
  if (change.action === 'replace') return replace(client, wanted, change.existing);
  return client.patch(resource, wanted.ref, patchFor(wanted, change.existing));
}

function patchFor(wanted: WantedSecret, { metadata: present, data }: Secret) {
  const { labels, annotations } = marksFor(wanted);
  const newData = dataPatch(wanted, data);
  const metadata = {
    resourceVersion: present.resourceVersion,
    ownerReferences: wanted.ownerReferences,
    labels: hasMarks(present.labels, labels) ? undefined : labels,
    annotations: hasMarks(present.annotations, annotations) ? undefined : annotations,
    managedFields: wanted.trimsFields ? fieldsOfData(newData) : undefined,
  };
  return { metadata, ...newData };
}

/** The API server tries a creation only under a name that is free, so this takes another. */
export const forTrial = (wanted: WantedSecret) =>
  secretFor({ ...wanted, ref: { ...wanted.ref, name: TRIAL_NAME } });

/** A type cannot be changed, nor anything that is immutable, so the Secret is made again. */
async function replace(client: Client, wanted: WantedSecret, existing: Secret): Promise<Secret> {
  const resource = dataResource(wanted.ref.kind);
  // The install's own Secrets can be made again at any time, and have no grant for a trial.
  if (wanted.owner.role !== 'aggregate' && wanted.owner.role !== 'controller-key')
    await client.createByName(resource, forTrial(wanted), { dryRun: true, metadataOnly: true });
  await client.delete(resource, existing.metadata);
  try {
    return await client.createByName(resource, secretFor(wanted));
  } catch (error) {
    if (classify(error).next !== 'stalled') throw error;
    // A policy that goes by the name has let the trial through.
    const { labels, annotations } = existing.metadata;
    const data = new Sensitive(existing.data ?? {});
    const before = { ...wanted, type: existing.type, data, labels, annotations };
    await client.createByName(resource, secretFor(before));
    const problem = problemOf(locationOf(wanted.ref), 'replace it, so it was put back', error);
    throw new ProblemError({ ...problem, retryIn: RETRY_REPLACEMENT });
  }
}

function dataPatch({ ref, data: wanted }: WantedSecret, present: Secret['data']) {
  if (ref.kind !== 'ConfigMap') return { data: replacing(present, wanted.reveal()) };
  // A key may be in either map now, and must end in only one.
  const { data, binaryData } = splitData(wanted.reveal());
  return { data: replacing(present, data), binaryData: replacing(present, binaryData) };
}
