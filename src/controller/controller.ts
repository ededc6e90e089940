import type { ReportedObject } from '../api/schema.ts';
import { onAbort } from '../base/async.ts';
import { isObject, sameJson } from '../base/json.ts';
import { keyOf, type Ref, type Resource, refOf } from '../base/resource.ts';
import { timestamp } from '../base/time.ts';
import { classify, hasStatus } from '../kube/errors.ts';
import type { Mirror, Update } from '../kube/mirror.ts';
import { WatchSet } from '../kube/shared-watches.ts';
import { problemOf } from './problem.ts';
import { WorkQueue } from './queue.ts';
import { report } from './report.ts';
import type { Running, Runtime } from './runtime.ts';
import type { Outcome } from './status.ts';

// Passes mostly wait on the network. This many must hang at once before one object has to wait for
// another.
const CONCURRENCY = 64;

/** A conflict says only that a pass worked from old news, until it has come this often in a row. */
export const QUIET_CONFLICTS = 3;

/** What lasts from one pass over an object to the next. */
export interface Session<T extends ReportedObject> {
  watches: WatchSet;
  /**
   * Fires when the object is gone, and at the end of the term. Whatever is kept for it elsewhere
   * must go then.
   */
  signal: AbortSignal;
  /** Patches the object itself or its status, and returns it as it then is. */
  patch(patch: object, subresource?: 'status'): Promise<T>;
  /** Asks for another pass, now or after this long. */
  wake(delay?: number): void;
  /**
   * In place of a finalizer: while this is true, an object that is gone still gets passes, as one
   * that is being deleted. A restart ends them.
   */
  outlives?: boolean;
}

/** One pass over one object. It returns nothing when there is nothing to report yet. */
export type Reconcile<T extends ReportedObject> = (
  object: T,
) => Promise<Outcome<T['status']> | undefined>;

export interface ControllerOptions<T extends ReportedObject> {
  resource: Resource<T>;
  /** Called once for each object, so that what its passes remember goes when it does. */
  reconciler(session: Session<T>, first: T): Reconcile<T>;
  onUpdate?(update?: Update<T>): void;
}

interface Entry<T extends ReportedObject> {
  /** The last version seen under the UID that the session is for. */
  last: T;
  session: Session<T>;
  reconcile: Reconcile<T>;
  gone: AbortController;
}

/** A queue whose passes are timed, and whose failures are logged. */
export function runtimeQueue(
  runtime: Runtime,
  name: string,
  work: (key: string, failures: number) => Promise<void>,
) {
  const queue = new WorkQueue({
    concurrency: CONCURRENCY,
    signal: runtime.signal,
    work: (key, failures) => runtime.metrics.timePass(name, () => work(key, failures)),
    onError(key, error) {
      const { message, stack } = problemOf(key, 'finish a pass', error);
      const level = classify(error).cause === 'conflict' ? 'debug' : 'warn';
      runtime.log[level]({ controller: name, key, error: message, stack }, 'pass failed; retrying');
    },
  });
  runtime.metrics.trackQueue(name, queue);
  return queue;
}

/**
 * The loop for one kind: watch its objects, give each a pass when it asks for one or changes, and
 * report on it.
 */
export class Controller<T extends ReportedObject> implements Running {
  readonly queue: WorkQueue;
  readonly done: Promise<void>;
  readonly #runtime: Runtime;
  readonly #options: ControllerOptions<T>;
  /** By namespace, or under `undefined` for the whole cluster. */
  readonly #mirrors = new Map<string | undefined, Mirror<T>>();
  readonly #sessions = new Map<string, Entry<T>>();

  constructor(runtime: Runtime, options: ControllerOptions<T>) {
    this.#runtime = runtime;
    this.#options = options;
    const { resource } = options;
    this.queue = runtimeQueue(runtime, resource.plural, (key, failures) =>
      this.#pass(key, failures),
    );
    this.done = this.queue.done;
    onAbort(runtime.signal, () => {
      for (const { gone } of this.#sessions.values()) gone.abort(runtime.signal.reason);
    });
    runtime.guard?.onChange(() => {
      for (const key of this.#sessions.keys()) this.queue.add(key);
    });

    for (const namespace of (resource.namespaced && runtime.install.namespaces) || [undefined]) {
      const mirror: Mirror<T> = runtime.watches.subscribe(
        runtime.client,
        { resource, namespace },
        (update) => {
          if (!update && mirror.error)
            runtime.log.warn(
              { namespace, error: mirror.error.message },
              isNotInstalled(mirror.error)
                ? `cannot watch ${resource.plural}: the CRD or the role is missing; apply the output of keyward manifests. The other features go on`
                : `cannot watch ${resource.plural}`,
            );
          if (update) shareUnchanged(update);
          const entry = update && this.#sessions.get(update.key);
          const last = [update?.after, update?.before].find(
            (one) => one?.metadata.uid === entry?.last.metadata.uid,
          );
          if (entry && last) entry.last = last;
          if (!update) for (const { metadata } of mirror.values()) this.queue.add(keyOf(metadata));
          else if (wantsPass(update)) this.queue.add(update.key);
          options.onUpdate?.(update);
        },
      );
      this.#mirrors.set(namespace, mirror);
    }
  }

  /** One namespace with a missing grant does not make the others unready. */
  ready(): boolean {
    return this.#mirrors.values().some((mirror) => mirror.synced);
  }

  lacking(): boolean {
    return this.#mirrors.values().every(({ synced, error }) => !synced && isNotInstalled(error));
  }

  get(ref: Ref): T | undefined {
    return this.#mirrorFor(ref)?.get(ref);
  }

  objects(): IteratorObject<T> {
    return this.#mirrors.values().flatMap((mirror) => mirror.values());
  }

  #mirrorFor({ namespace }: Ref): Mirror<T> | undefined {
    return this.#mirrors.get(undefined) ?? this.#mirrors.get(namespace);
  }

  async #pass(key: string, failures: number): Promise<void> {
    const object = this.get(refOf(key));
    const earlier = this.#sessions.get(key);
    if (earlier && earlier.last.metadata.uid !== object?.metadata.uid) {
      if (earlier.session.outlives) await earlier.reconcile(asDeleted(earlier.last));
      // As under a finalizer, a new object of the same name waits until that is done.
      if (earlier.session.outlives) return;
      this.#close(earlier);
    }
    if (!object || this.#runtime.signal.aborted) return;
    const { session, reconcile } = this.#sessions.get(key) ?? this.#open(object);

    let outcome: Outcome | undefined;
    try {
      outcome = await this.#guarded(object, reconcile);
    } catch (error) {
      if (classify(error).cause === 'conflict' && failures < QUIET_CONFLICTS) throw error;
      const problem = problemOf(
        `${this.#options.resource.kind.toLowerCase()}/${key}`,
        'finish a pass',
        error,
      );
      await this.#report(
        object,
        { problems: [problem], summary: '', status: this.get(object.metadata)?.status },
        session,
      );
      throw error;
    }
    if (outcome) await this.#report(object, outcome, session);
  }

  /**
   * An object that may not write gets the pass of a suspended one, so its status stays true. One
   * that is being deleted does not, or it would go and leave its copies; its writes are refused.
   */
  async #guarded(object: T, reconcile: Reconcile<T>): Promise<Outcome | undefined> {
    const { guard } = this.#runtime;
    const { metadata, spec, status } = object;
    if (!guard || !isObject(spec) || spec.suspend) return await reconcile(object);
    const isNew = status?.observedGeneration !== metadata.generation;
    const problems = await guard.problemsOf(this.#options.resource, object, isNew);
    if (problems.length === 0 || metadata.deletionTimestamp) return await reconcile(object);
    const outcome = await reconcile({ ...object, spec: { ...spec, suspend: true } });
    const others = outcome?.problems.filter((problem) => !problems.includes(problem)) ?? [];
    return outcome && { ...outcome, problems: [...problems, ...others] };
  }

  #open(object: T): Entry<T> {
    const { namespace, name, uid } = object.metadata;
    const [key, gone] = [keyOf(object.metadata), new AbortController()];
    const session: Session<T> = {
      watches: new WatchSet(this.#runtime.watches),
      signal: gone.signal,
      wake: (delay = 0) => (delay > 0 ? this.queue.addAfter(key, delay) : this.queue.add(key)),
      patch: async (patch, subresource) => {
        // The UID keeps a late write off another object of the same name.
        const guarded = { ...patch, metadata: { ...(patch as Partial<T>).metadata, uid } };
        const [{ client }, ref] = [this.#runtime, { namespace, name }];
        const written = await client.patch(this.#options.resource, ref, guarded, { subresource });
        this.#mirrorFor(ref)?.record(written);
        return written;
      },
    };
    const entry = {
      last: object,
      session,
      reconcile: this.#options.reconciler(session, object),
      gone,
    };
    this.#sessions.set(key, entry);
    return entry;
  }

  #close({ last: { metadata }, session, gone }: Entry<T>): void {
    gone.abort();
    session.watches.release();
    this.#sessions.delete(keyOf(metadata));
    this.#runtime.metrics.setObject(this.#options.resource.kind, metadata);
  }

  async #report(object: T, outcome: Outcome, session: Session<T>): Promise<void> {
    const { resource } = this.#options;
    const latest = this.get(object.metadata);
    if (!latest || latest.metadata.uid !== object.metadata.uid) return;
    const problems = [...outcome.problems];
    // While the objects cannot be watched, the spec that was served may no longer be theirs.
    const error = this.#mirrorFor(object.metadata)?.error;
    if (error) problems.push(problemOf(resource.plural, 'watch them', error));
    if (isObject(object.spec) && object.spec.suspend)
      problems.push({
        subject: 'spec.suspend',
        reason: 'Suspended',
        message: 'Keyward changes nothing for this object',
      });
    await report(
      this.#runtime,
      resource,
      { ...object, status: latest.status },
      { ...outcome, problems },
      (status) => session.patch({ status }, 'status'),
    );
  }
}

const isNotInstalled = (error: unknown) => hasStatus(error, 403, 404);

function asDeleted<T extends ReportedObject>(object: T): T {
  const deletionTimestamp = object.metadata.deletionTimestamp ?? timestamp(0);
  return { ...object, metadata: { ...object.metadata, deletionTimestamp, finalizers: [] } };
}

/** Each status write brings the whole object again, and passes hold on to earlier versions. */
function shareUnchanged({ before, after }: Update<ReportedObject>): void {
  if (before && after && sameJson(before.spec, after.spec)) after.spec = before.spec;
}

/** A status write of our own needs no further pass; one that wipes the status does. */
function wantsPass({ before, after }: Update<ReportedObject>): boolean {
  return !before || !after?.status?.conditions || !sameApartFromStatus(before, after);
}

export function sameApartFromStatus(a: ReportedObject, b: ReportedObject): boolean {
  const shape = ({ metadata, spec }: ReportedObject) => ({
    ...metadata,
    resourceVersion: undefined,
    spec,
  });
  return a === b || sameJson(shape(a), shape(b));
}
