import { type KubeObject, keyOf, type Ref, type Resource } from '../base/resource.ts';
import { SECOND } from '../base/time.ts';
import type { Selection } from './address.ts';
import { CACHED_LIST_BYTES, type Client, type Page } from './client.ts';
import { ApiError, DeadlineError, hasStatus, UnreachableError } from './errors.ts';
import { Watch, type WatchSink } from './watch.ts';

/**
 * How long lists must fail before that is an error. Behind a gateway, an API server's restart looks
 * like broken streams. On its return it refuses requests until it has read the roles, with a 403
 * that must not be reported as a missing grant.
 */
const ERROR_GRACE = { refused: 3 * SECOND, outage: 20 * SECOND };

export interface MirrorSpec<T extends KubeObject, V extends KubeObject = T> extends Selection {
  resource: Resource<T>;
  /**
   * Cuts an object down to what is worth keeping in memory. It must keep name, namespace and
   * version.
   */
  project?: (object: T) => V;
}

/** One object that changed. A listener called with nothing is told that anything may have. */
export interface Update<V> {
  key: string;
  before?: V;
  after?: V;
}

export type Listener<V> = (update?: Update<V>) => void;

/** What can be known of a mirror without its objects. */
export interface MirrorState {
  spec: Selection & { resource: Resource };
  settled: Promise<void>;
  synced: boolean;
  error: Error | undefined;
}

export const isCurrent = ({ synced, error }: MirrorState) => synced && !error;

/** A local copy of some objects, kept current by a watch. */
export class Mirror<T extends KubeObject, V extends KubeObject = T>
  implements MirrorState, WatchSink<T>
{
  readonly spec: MirrorSpec<T, V>;
  /** Whom the watch impersonates, if anyone. */
  readonly user: string | undefined;
  readonly listeners = new Set<Listener<V>>();
  /** Resolves once the first list has succeeded or failed. */
  readonly settled: Promise<void>;
  /** Whether a list has ever succeeded. Until then, absence from the mirror means nothing. */
  synced = false;
  /** Why the copy may be out of date. */
  error: Error | undefined;
  /** When the watch last showed that it works, on the clock of `performance.now`. */
  heardAt = performance.now();

  /** By namespace and name. */
  readonly #objects = new Map<string | undefined, Map<string, V>>();
  /** Our own writes since the list under way began: that list may be older than they are. */
  #recorded: Set<string> | undefined;
  #version = 0n;
  #failingSince: number | undefined;
  /** Whether a list has gone unanswered since the last one that succeeded. */
  #hadOutage = false;
  readonly #settle: () => void;
  readonly #holdOff: () => number;
  readonly #watch: Watch<T>;
  /** Whether we have deleted something since the last list. A cache may still have it. */
  #hasDeleted = false;
  /** The size of the largest object seen, roughly. */
  #largest = 0;

  /** `holdOff` gives the least time to wait after a list has failed. */
  constructor(client: Client, spec: MirrorSpec<T, V>, holdOff = () => 0) {
    this.spec = spec;
    this.user = client.actingAs;
    ({ promise: this.settled, resolve: this.#settle } = Promise.withResolvers<void>());
    this.#holdOff = holdOff;
    this.#watch = new Watch(client, spec, this);
  }

  get({ namespace, name }: Ref): V | undefined {
    return this.#objects.get(namespace)?.get(name);
  }

  values(): IteratorObject<V> {
    return this.#objects.values().flatMap((named) => named.values());
  }

  /** For a few among many. Unlike an iterator, it makes no garbage for those that it passes over. */
  filter(wanted: (object: V) => boolean): V[] {
    const found: V[] = [];
    const take = (object: V) => {
      if (wanted(object)) found.push(object);
    };
    this.#objects.forEach((named) => {
      named.forEach(take);
    });
    return found;
  }

  inNamespace(namespace: string): Iterable<V> {
    return this.#objects.get(namespace)?.values() ?? [];
  }

  /**
   * Takes in the reply to a request of our own, so that the next pass does not act on what came
   * before it.
   */
  record(object: T): void {
    const before = this.get(object.metadata);
    // If the watch is already past this version, the object may have been deleted since.
    if (versionOf(object) <= this.#version || (before && versionOf(object) <= versionOf(before)))
      return;
    this.#recorded?.add(keyOf(object.metadata));
    this.#set(object.metadata, this.#project(object));
  }

  /** Takes in a deletion of our own. */
  forget({ metadata }: KubeObject): void {
    this.#hasDeleted = true;
    if (this.get(metadata)?.metadata.uid === metadata.uid) this.#set(metadata, undefined);
  }

  stop(): void {
    this.#watch.stop();
    this.#settle();
  }

  // From here to `failed`, for its watch alone.

  /**
   * A first list is never from the cache, which may be behind what an earlier leader has delivered.
   */
  oldestAcceptable(): bigint | undefined {
    const versions = this.values().map(versionOf).toArray();
    if (!this.synced || this.#hasDeleted || versions.length * this.#largest > CACHED_LIST_BYTES)
      return undefined;
    return versions.reduce((a, b) => (a > b ? a : b), this.#version);
  }

  async relist(pages: AsyncIterable<Page<T>>): Promise<string> {
    const listed = new Map<string, V>();
    const recorded = new Set<string>();
    let version = '';
    this.#recorded = recorded;
    try {
      for await (const page of pages) {
        version = page.metadata.resourceVersion;
        for (const item of page.items) listed.set(keyOf(item.metadata), this.#project(item));
      }
    } finally {
      this.#recorded = undefined;
    }
    this.#version = BigInt(version);
    this.#hasDeleted = false;

    const updates: Update<V>[] = [];
    for (const before of this.values().toArray()) {
      const key = keyOf(before.metadata);
      const after =
        recorded.has(key) && versionOf(before) > this.#version ? before : listed.get(key);
      listed.delete(key);
      this.#store(before.metadata, after);
      if (before.metadata.resourceVersion !== after?.metadata.resourceVersion)
        updates.push({ key, before, after });
    }
    for (const [key, after] of listed) {
      this.#store(after.metadata, after);
      updates.push({ key, after });
    }
    this.synced = true;
    this.error = this.#failingSince = undefined;
    this.#hadOutage = false;
    for (const update of updates) this.#notify(update);
    this.#settle();
    // After a restore of etcd, even an object with the same version may be another.
    this.#notify();
    return version;
  }

  heard(): void {
    this.heardAt = performance.now();
  }

  /** The echo of a write that has been recorded is no news. */
  changed(object: T): void {
    const before = this.get(object.metadata);
    this.#version = versionOf(object);
    if (!before || versionOf(before) < this.#version)
      this.#set(object.metadata, this.#project(object));
  }

  deleted(object: T): void {
    const before = this.get(object.metadata);
    this.#version = versionOf(object);
    if (before && versionOf(before) <= this.#version) this.#set(object.metadata, undefined);
  }

  failed(error: Error): number {
    this.#noteFailure(error);
    return this.#holdOff();
  }

  #set(ref: Ref, after: V | undefined): void {
    const before = this.get(ref);
    this.#store(ref, after);
    if (before ?? after) this.#notify({ key: keyOf(ref), before, after });
  }

  #store({ namespace, name }: Ref, object: V | undefined): void {
    const named = this.#objects.get(namespace) ?? new Map<string, V>();
    if (object) named.set(name, object);
    else named.delete(name);
    if (named.size > 0) this.#objects.set(namespace, named);
    else this.#objects.delete(namespace);
  }

  #noteFailure(error: Error): void {
    // These come only when the wait has been long already, or is going to be.
    const overdue = error instanceof DeadlineError || hasStatus(error, 429);
    if (this.synced && !overdue) {
      // While the server is away nobody can be told, and on its return the news would already be
      // false.
      this.#failingSince =
        error instanceof UnreachableError ? undefined : (this.#failingSince ?? performance.now());
      const failingFor = performance.now() - (this.#failingSince ?? Infinity);
      this.#hadOutage ||= !(error instanceof ApiError);
      if (failingFor < ERROR_GRACE[this.#hadOutage ? 'outage' : 'refused']) return;
    }
    const news = this.error?.message !== error.message;
    this.error = error;
    this.#settle();
    if (news) this.#notify();
  }

  #project(object: T): V {
    this.#largest = Math.max(this.#largest, roughSize(object));
    const kept = this.spec.project ? this.spec.project(object) : (object as KubeObject as V);
    object.metadata.managedFields = undefined;
    return kept;
  }

  #notify(update?: Update<V>): void {
    for (const listener of this.listeners) listener(update);
  }
}

function roughSize({ data, binaryData }: KubeObject & { data?: object; binaryData?: object }) {
  const values = [data, binaryData].flatMap((part): unknown[] => Object.values(part ?? {}));
  return values.reduce<number>((size, value) => size + String(value).length, 2048);
}

function versionOf({ metadata }: KubeObject): bigint {
  return BigInt(metadata.resourceVersion ?? 0);
}
