import type { DataRef } from '../api/copies.ts';
import type { CopyName } from '../api/placements.ts';
import type { DeliveringObject } from '../api/schema.ts';
import type { Resource } from '../base/resource.ts';
import type { Session } from '../controller/controller.ts';
import type { Running } from '../controller/runtime.ts';
import type { Retention } from '../sources/retain.ts';
import type { Source, SourceWatch } from '../sources/source.ts';
import type { Applier } from './applier.ts';
import type { Target } from './change.ts';
import type { Cluster } from './cluster.ts';
import type { Observed } from './observed.ts';
import type { BrakeOptions } from './rules/memory.ts';
import type { State } from './state.ts';

/**
 * All that the engine needs to know of a kind. `C` is what it makes of a source, and `W` what its
 * driver needs for one write.
 */
export interface Delivery<T extends DeliveringObject = DeliveringObject, C = unknown, W = unknown> {
  resource: Resource<T>;
  /** Left out, it has none. */
  sources?: {
    of(object: T): DataRef[];
    /** Parses a source once, for all the objects that name it. */
    watch(ref: DataRef): SourceWatch<C>;
    /** Cuts a source down to what this object takes of it. */
    narrow?(source: Source<C>, object: T): Source<C>;
    /** For a kind whose targets keep the content of a source that is gone: for how long. */
    withdrawAfter?(object: T): string;
  };
  /** Left out, as for a kind with one target, there is no brake. */
  brake?: BrakeOptions<T>;
  /** The name that its Secrets or ConfigMaps take, if an object of any kind may want it too. */
  claim?(object: T): CopyName;
  /** Called once for each object, as it is when first seen. */
  driver(context: Context, first: T): Driver<T, C, W>;
  /** Starts the work that belongs to no one object. */
  upkeep?(): Running;
}

/** Watches an object's targets. It is called again whenever the object or a source has changed. */
export type Driver<T extends DeliveringObject, C, W> = (
  object: T,
  content: Retention<C>,
) => Promise<Observed<W>>;

/** All that the passes over one object work with. */
export interface Context {
  cluster: Cluster;
  session: Session<DeliveringObject>;
  delivery: Delivery;
  /** How the object's copies name it. */
  owner: string;
  state: State;
  writes: Applier;
  driver: Driver<DeliveringObject, unknown, unknown>;
  /** Something about this target has changed, so what was planned for it must not go out. */
  touch(target: Target): void;
  /** Something has changed that may concern every target. */
  invalidate(): void;
}
