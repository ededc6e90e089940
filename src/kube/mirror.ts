import { type KubeObject, keyOf, type Ref, type Resource } from '../base/resource.ts';
import { SECOND } from '../base/time.ts';
import type { Client, Page, Selection } from './client.ts';
import { ApiError, DeadlineError } from './errors.ts';
import { listAndWatch } from './watch.ts';

// A restarting API server refuses requests for a moment, some of them with 403. That is not worth a condition.
const ERROR_GRACE = 3 * SECOND;

export interface MirrorSpec<T extends KubeObject, V extends KubeObject = T> extends Selection {
  resource: Resource<T>;
  /** Cuts an object down to what is worth keeping in memory. It must keep name, namespace and version. */
  project?: (object: T) => V;
}

/** One object that changed. A listener called with nothing is told that the mirror's own state did. */
export interface Change<V> {
  key: string;
  before?: V;
  after?: V;
}

export type Listener<V> = (change?: Change<V>) => void;

/** A local copy of some objects, kept current by a watch. */
export class Mirror<T extends KubeObject, V extends KubeObject = T> {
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
  /** When the API server was last heard on this watch, on the clock of `performance.now`. */
  heardAt = performance.now();

  #objects = new Map<string, V>();
  /** Our own writes since the last list began: that list may be older than they are. */
  #recorded = new Set<string>();
  #listing = false;
  #version = 0n;
  #failingSince: number | undefined;
  readonly #settle: () => void;
  readonly #stop = new AbortController();

  constructor(client: Client, spec: MirrorSpec<T, V>) {
    this.spec = spec;
    this.user = client.actingAs;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.settled = promise;
    this.#settle = resolve;
    const sink = {
      relist: (pages: AsyncIterable<Page<T>>) => this.#relist(pages),
      connected: () => this.#connected(),
      changed: (object: T) => this.#heard(object, this.#project(object)),
      deleted: (object: T) => this.#heard(object, undefined),
      failed: (error: Error) => this.#failed(error),
    };
    void listAndWatch(client, spec.resource, spec, sink, this.#stop.signal);
  }

  get size(): number {
    return this.#objects.size;
  }

  get(ref: Ref): V | undefined {
    return this.#objects.get(keyOf(ref));
  }

  values(): MapIterator<V> {
    return this.#objects.values();
  }

  /** Takes in the reply to a request of our own, so that the next pass does not act on what came before it. */
  record(object: T): void {
    const key = keyOf(object.metadata);
    const before = this.#objects.get(key);
    // If the watch is already past this version, the object may have been deleted since.
    if (versionOf(object) <= this.#version || (before && versionOf(object) <= versionOf(before))) return;
    if (this.#listing) this.#recorded.add(key);
    this.#set(key, this.#project(object));
  }

  /** Takes in a deletion of our own. */
  forget({ metadata }: KubeObject): void {
    if (this.get(metadata)?.metadata.uid === metadata.uid) this.#set(keyOf(metadata), undefined);
  }

  stop(): void {
    this.#stop.abort();
    this.#settle();
  }

  async #relist(pages: AsyncIterable<Page<T>>): Promise<string> {
    const listed = new Map<string, V>();
    let version = '';
    this.#recorded.clear();
    this.#listing = true;
    try {
      for await (const page of pages) {
        version = page.metadata.resourceVersion;
        for (const item of page.items) listed.set(keyOf(item.metadata), this.#project(item));
      }
    } finally {
      this.#listing = false;
    }
    this.#version = BigInt(version);
    const previous = this.#objects;
    for (const key of this.#recorded) {
      const ours = previous.get(key);
      if (ours && versionOf(ours) > this.#version) listed.set(key, ours);
    }

    const first = !this.synced;
    this.#objects = listed;
    this.synced = true;
    this.heardAt = performance.now();
    if (first) this.error = this.#failingSince = undefined;
    for (const key of new Set([...previous.keys(), ...listed.keys()])) {
      const [before, after] = [previous.get(key), listed.get(key)];
      if (before?.metadata.resourceVersion !== after?.metadata.resourceVersion) this.#notify({ key, before, after });
    }
    this.#settle();
    if (first) this.#notify();
    return version;
  }

  #heard(object: T, after: V | undefined): void {
    const key = keyOf(object.metadata);
    const before = this.#objects.get(key);
    this.heardAt = performance.now();
    this.#version = versionOf(object);
    const known = before && (after ? versionOf(before) >= this.#version : versionOf(before) > this.#version);
    if (!known) this.#set(key, after);
  }

  #set(key: string, after: V | undefined): void {
    const before = this.#objects.get(key);
    if (after) this.#objects.set(key, after);
    else this.#objects.delete(key);
    if (before ?? after) this.#notify({ key, before, after });
  }

  #connected(): void {
    const recovered = this.error !== undefined;
    this.heardAt = performance.now();
    this.error = this.#failingSince = undefined;
    if (recovered) this.#notify();
  }

  #failed(error: Error): void {
    if (this.synced) {
      // While the server is away nobody can be told, and on its return the news would already be false.
      // Behind a gateway that looks like a broken stream, so only an answer or a timeout counts.
      const answered = error instanceof ApiError || error instanceof DeadlineError;
      this.#failingSince = answered ? (this.#failingSince ?? performance.now()) : undefined;
      if (this.#failingSince === undefined || performance.now() - this.#failingSince < ERROR_GRACE) return;
    }
    const news = this.error?.message !== error.message;
    this.error = error;
    this.#settle();
    if (news) this.#notify();
  }

  #project(object: T): V {
    object.metadata.managedFields = undefined;
    return this.spec.project ? this.spec.project(object) : (object as KubeObject as V);
  }

  #notify(change?: Change<V>): void {
    for (const listener of this.listeners) listener(change);
  }
}

function versionOf({ metadata }: KubeObject): bigint {
  return BigInt(metadata.resourceVersion ?? 0);
}
