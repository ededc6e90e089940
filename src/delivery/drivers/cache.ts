import { ALL } from '../../api/targets.ts';
import type { KubeObject, Ref } from '../../base/resource.ts';
import type { Client } from '../../kube/client.ts';
import { isCurrent, type Listener, type Mirror, type MirrorSpec } from '../../kube/mirror.ts';
import type { WatchSet } from '../../kube/shared-watches.ts';

/** What is known of some objects, for a plan to read. */
export interface Known<V, R = Ref> {
  /** Whether the absence of this object can be believed. */
  covers(ref: R): boolean;
  get(ref: R): V | undefined;
}

const unless = (value: string) => (value === ALL ? undefined : value);

/**
 * One resource as an object sees it through several watches, each for a namespace and a name or for
 * all.
 */
export class Cache<T extends KubeObject, V extends KubeObject = T> implements Known<V> {
  readonly #open: (selection: Partial<Ref>) => Mirror<T, V>;
  /** By namespace and name. */
  readonly #mirrors = new Map<string | undefined, Map<string, Mirror<T, V>>>();

  constructor(watches: WatchSet, client: Client, spec: MirrorSpec<T, V>, listener: Listener<V>) {
    this.#open = (selection) => watches.use(client, { ...spec, ...selection }, listener);
  }

  watch(namespace: string, name: string): Mirror<T, V> {
    const mirror = this.#open({ namespace: unless(namespace), name: unless(name) });
    this.#mirrors.set(
      namespace,
      (this.#mirrors.get(namespace) ?? new Map<string, Mirror<T, V>>()).set(name, mirror),
    );
    return mirror;
  }

  /**
   * Leaves out the watches that have not answered, even if they do later: nothing has been noted
   * for their namespaces.
   */
  dropUnanswered(): void {
    for (const named of this.#mirrors.values())
      for (const [name, mirror] of named) if (!isCurrent(mirror)) named.delete(name);
  }

  covers(ref: Ref): boolean {
    return this.#covering(ref).some(isCurrent);
  }

  get(ref: Ref): V | undefined {
    return this.#covering(ref).find(isCurrent)?.get(ref);
  }

  /** An object that two watches cover comes twice. */
  *values(): Iterable<V> {
    for (const named of this.#mirrors.values())
      for (const mirror of named.values()) yield* mirror.values();
  }

  *filter(wanted: (object: V) => boolean): Iterable<V> {
    for (const named of this.#mirrors.values())
      for (const mirror of named.values()) yield* mirror.filter(wanted);
  }

  *inNamespace(namespace: string): Iterable<V> {
    for (const scope of [namespace, ALL])
      for (const mirror of this.#mirrors.get(scope)?.values() ?? [])
        yield* mirror.inNamespace(namespace);
  }

  record(object: T): void {
    for (const mirror of this.#covering(object.metadata)) mirror.record(object);
  }

  forget(object: KubeObject): void {
    for (const mirror of this.#covering(object.metadata)) mirror.forget(object);
  }

  #covering({ namespace, name }: Ref): Mirror<T, V>[] {
    const [here, everywhere] = [this.#mirrors.get(namespace), this.#mirrors.get(ALL)];
    return [here?.get(name), everywhere?.get(name), here?.get(ALL), everywhere?.get(ALL)].filter(
      (mirror) => !!mirror,
    );
  }
}
