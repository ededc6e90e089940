import { createHash } from 'node:crypto';
import { copiersOn, isCopiersKey } from '../api/copiers.ts';
import type { DataKind } from '../api/copies.ts';
import { mayBeClone, ownerOf } from '../api/marks.ts';
import { ANNOTATIONS, GROUP } from '../api/names.ts';
import { whyNotShared } from '../api/secret-types.ts';
import { isObject, parseJson, sameJson } from '../base/json.ts';
import type { KubeObject, Metadata } from '../base/resource.ts';
import { Sensitive } from '../base/sensitive.ts';
import { asSecret } from '../kube/config-maps.ts';
import type { MirrorSpec } from '../kube/mirror.ts';
import { CONFIG_MAPS, SECRETS, type Secret } from '../kube/resources.ts';
import { type Parsed, sourceWatch } from '../sources/source.ts';
import { canTrimFields } from './managed-fields.ts';

/** The data of a copy. There is one of these in memory for all the copies that hold the same. */
export interface Content {
  /** It never leaves this process. */
  digest: string;
  /** In base64, as the API has it. */
  data: Sensitive<Record<string, string>>;
  size: number;
}

const contents = new Map<string, WeakRef<Content>>();
const unused = new FinalizationRegistry(
  (digest: string) => contents.get(digest)?.deref() ?? contents.delete(digest),
);

/** A plain hash of data in base64, which must not leave this process. */
export function digestOfData(data: Record<string, string>): string {
  const hash = createHash('sha256');
  for (const key of Object.keys(data).toSorted())
    hash.update(`\n${key}\n`).update(data[key] ?? '', 'latin1');
  return hash.digest('base64');
}

let latest: WeakRef<Content> | undefined;

export function contentOf(data: Record<string, string>): Content {
  // A rotation brings the same data from every namespace, and comparing is cheaper than hashing.
  const last = latest?.deref();
  if (last && sameJson(last.data.reveal(), data)) return last;
  const content = interned(data);
  latest = new WeakRef(content);
  return content;
}

function interned(data: Record<string, string>): Content {
  const digest = digestOfData(data);
  const known = contents.get(digest)?.deref();
  if (known) return known;
  const content = {
    digest,
    data: new Sensitive(data),
    size: Object.values(data).reduce((sum, { length }) => sum + length, 0),
  };
  contents.set(digest, new WeakRef(content));
  unused.register(content, digest);
  return content;
}

/** What is taken of a source. Its labels, annotations and owners are not. */
export interface Shared {
  type: string | undefined;
  content: Content;
}

function parseShared(secret: Secret): Parsed<Shared> {
  const refusal = whyNotShared(secret.type);
  if (refusal) return { flaws: [refusal], reason: 'NotAllowed' };
  return { content: { type: secret.type, content: contentOf(secret.data ?? {}) }, flaws: [] };
}

/** For sources that are taken as they are. */
export const DATA_WATCHES = {
  Secret: sourceWatch(parseShared),
  ConfigMap: sourceWatch((configMap) => parseShared(asSecret(configMap)), CONFIG_MAPS),
};

/** What another copier has marked. Of others' annotations it has only the keys. */
export interface OthersCopy extends Secret {
  content: Content;
}

/** What stands at a copy's name. Nothing is kept of the data of one that no copier has marked. */
export interface CachedCopy extends Secret {
  kind: DataKind;
  owner?: string;
  content?: Content;
  mayBeClone?: boolean;
  canTrimFields?: boolean;
  /** For one that is not Keyward's. */
  ofCopier?: OthersCopy;
}

export const COPY_WATCHES: Record<DataKind, MirrorSpec<Secret, CachedCopy>> = {
  Secret: { resource: SECRETS, large: true, project: (secret) => cached('Secret', secret) },
  ConfigMap: {
    resource: CONFIG_MAPS,
    large: true,
    project: (configMap) => cached('ConfigMap', asSecret(configMap)),
  },
};

/** The keys of the labels and annotations that an object's spec has put on its copy. */
export function specMarksOn({ metadata }: KubeObject): Record<'labels' | 'annotations', string[]> {
  const text = metadata.annotations?.[ANNOTATIONS.marks];
  const noted = text && parseJson(text);
  const keys = (list: unknown) =>
    Array.isArray(list) ? list.filter((key) => typeof key === 'string') : [];
  return isObject(noted)
    ? { labels: keys(noted.labels), annotations: keys(noted.annotations) }
    : { labels: [], annotations: [] };
}

function othersCopy(secret: Secret, kept: Metadata): OthersCopy | undefined {
  if (copiersOn(secret).length === 0) return undefined;
  const { type, immutable, metadata } = secret;
  const content = contentOf(secret.data ?? {});
  const others = Object.entries(metadata.annotations ?? {}).map(
    ([key, value]) => [key, isCopiersKey(key) ? value : ''] as const,
  );
  const annotations = { ...Object.fromEntries(others), ...kept.annotations };
  return {
    metadata: { ...kept, annotations, ownerReferences: metadata.ownerReferences },
    type,
    immutable,
    data: content.data.reveal(),
    content,
  };
}

function cached(kind: DataKind, secret: Secret): CachedCopy {
  const { namespace, name, uid, resourceVersion, deletionTimestamp, labels } = secret.metadata;
  const fromSpec = specMarksOn(secret).annotations;
  const ours = Object.entries(secret.metadata.annotations ?? {}).filter(
    ([key]) => key.startsWith(`${GROUP}/`) || fromSpec.includes(key),
  );
  const annotations = Object.fromEntries(ours);
  const metadata = {
    namespace,
    name,
    uid,
    resourceVersion,
    deletionTimestamp,
    labels,
    annotations,
  };
  const owner = ownerOf(secret, 'copy');
  if (!owner) return { kind, metadata, ofCopier: othersCopy(secret, metadata) };
  const content = contentOf(secret.data ?? {});
  return {
    kind,
    metadata,
    type: secret.type,
    immutable: secret.immutable,
    data: content.data.reveal(),
    owner,
    content,
    mayBeClone: mayBeClone(secret),
    canTrimFields: canTrimFields(secret.metadata),
  };
}
