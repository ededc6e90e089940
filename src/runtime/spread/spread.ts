import { whyOutOfReach } from '../../api/install.ts';
import { ANNOTATIONS, FINALIZER } from '../../api/names.ts';
import {
  distinctPlacements,
  type Placement,
  placementKey,
  printPlacements,
  recordedPlacements,
  specPlacements,
} from '../../api/placements.ts';
import type { TargetingObject } from '../../api/schema.ts';
import { ALL, homeOf } from '../../api/targets.ts';
import { type KubeObject, keyOf, type Resource } from '../../base/resource.ts';
import { pause, SECOND } from '../../base/time.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus, isNamespaceTerminating, isNotFound } from '../../kube/errors.ts';
import type { Mirror } from '../../kube/mirror.ts';
import { EVENTS } from '../../kube/resources.ts';
import type { Session } from '../controller.ts';
import { type Problem, requestProblem } from '../problem.ts';
import type { Runtime } from '../runtime.ts';
import type { Outcome } from '../status.ts';
import { clientFor } from '../tenant.ts';
import { ACCOUNT_WATCH, type Accounts } from './accounts.ts';
import { NamespaceFinder, type Targets } from './namespaces.ts';
import { Pacer } from './pacer.ts';
import { isCurrent, Survey } from './survey.ts';

/** How long a pass waits for new watches. After that it serves the namespaces that have answered. */
const SETTLE_LIMIT = 5 * SECOND;
const CLEANUP_RETRY = 5 * SECOND;

type AnyMirror = Pick<Mirror<KubeObject>, 'settled' | 'synced' | 'error'> & {
  spec: { resource: Resource; name?: string };
};

interface Site {
  placement: Placement;
  /** Whether the present spec asks for it. */
  wanted: boolean;
  recorded: boolean;
  mirrors: AnyMirror[];
  /** One of them without which nothing is written there. */
  gate?: AnyMirror;
  /** Why the object may not go there. */
  barred?: string;
}

/** One pass's view of an object's targets. */
export interface Field {
  /** The object's own client. */
  client: Client;
  targets: Targets;
  accounts: Accounts;
  sites: Site[];
}

/**
 * What the kinds that serve accounts across namespaces have in common: finding the targets, watching the accounts,
 * noting where things are put, and holding the object with a finalizer until they are gone.
 */
export class Spread<T extends TargetingObject> {
  readonly pacer: Pacer;
  readonly #runtime: Runtime;
  readonly #resource: Resource<T>;
  readonly #session: Session<T>;
  readonly #finder: NamespaceFinder;
  /** The object as last read or written. */
  #object!: T;
  /** Also kept here, because `kubectl replace` drops the annotation. */
  #recorded: Placement[] = [];

  constructor(runtime: Runtime, resource: Resource<T>, session: Session<T>) {
    [this.#runtime, this.#resource, this.#session] = [runtime, resource, session];
    this.#finder = new NamespaceFinder(runtime.install, runtime.client, session.watches);
    this.pacer = new Pacer(session.wake, ({ subject, message }) => {
      void runtime.events.emit(resource, this.#object, {
        type: 'Warning',
        reason: 'Contested',
        message: `${subject}: ${message}`,
      });
    });
  }

  /** Starts watching the accounts of every placement, past and present. */
  async open(object: T, name: string): Promise<Field> {
    const { install } = this.#runtime;
    this.#object = object;
    const client = clientFor(this.#runtime.client, object);
    const targets = await this.#finder.find(object, client);
    const accounts = new Survey(this.#session.watches, client, ACCOUNT_WATCH);

    const recorded = [...this.#recorded, ...recordedPlacements(object)];
    const present = object.metadata.deletionTimestamp ? [] : specPlacements(object, name, install);
    const [recordedKeys, presentKeys] = [new Set(recorded.map(placementKey)), new Set(present.map(placementKey))];
    const sites = distinctPlacements([...present, ...recorded]).map((placement): Site => {
      const { namespace } = placement;
      const site = {
        placement,
        wanted: presentKeys.has(placementKey(placement)),
        recorded: recordedKeys.has(placementKey(placement)),
      };
      const barred = whyOutOfReach(install, object, namespace === ALL ? undefined : namespace);
      const skipped = barred || (namespace !== ALL && targets.leave(namespace));
      return {
        ...site,
        barred,
        mirrors: skipped ? [] : placement.accounts.map((account) => accounts.include(namespace, account)),
      };
    });
    return { client, targets, accounts, sites };
  }

  /** The sites at which a feature should add watches of its own. */
  reachable({ sites, targets }: Field): Site[] {
    return sites.filter(
      ({ barred, placement: { namespace } }) => !barred && (namespace === ALL || !targets.leave(namespace)),
    );
  }

  /**
   * Waits for the watches, then notes each placement that may be written to. One that was never readable is left out,
   * so an object that never had its grants can be deleted without them. Returns whether every watch has answered.
   */
  async prepare(field: Field, others: AnyMirror[] = []): Promise<boolean> {
    const mirrors = [...field.sites.flatMap((site) => site.mirrors), ...others];
    const unanswered = () => mirrors.filter(({ synced, error }) => !synced && !error);
    if (unanswered().length > 0) {
      const settled = new AbortController();
      void Promise.all(unanswered().map((mirror) => mirror.settled)).then(() => settled.abort());
      await pause(SETTLE_LIMIT, settled.signal);
    }
    // A watch that is still listing may answer at any moment, and be acted on in this very pass.
    for (const site of field.sites)
      site.recorded ||= (site.gate ? [site.gate] : site.mirrors).some(({ error }) => !error);
    await this.#record(field.sites.filter(({ recorded }) => recorded));
    return unanswered().length === 0;
  }

  /**
   * Ends the pass: forgets the placements that are no longer wanted and now empty, and lets a deleted object go.
   * `leftovers` are the things that should have been removed and are still there.
   */
  async close(
    field: Field,
    outcome: Outcome<T['status']>,
    leftovers: KubeObject[],
  ): Promise<Outcome<T['status']> | undefined> {
    const untidy = new Set(leftovers.flatMap(({ metadata }) => [metadata.namespace, ALL]));
    const isClear = ({ placement, mirrors, barred }: Site) =>
      !barred && !this.pacer.busy && !untidy.has(placement.namespace) && mirrors.every(isCurrent);
    const kept = field.sites.filter((site) => site.recorded && (site.wanted || !isClear(site)));
    const problems = distinct([...field.targets.problems, ...field.sites.flatMap(siteProblems), ...outcome.problems]);
    const { absent, requeueAfter } = field.targets;
    const result = {
      warning:
        absent.length > 0
          ? { reason: 'NamespaceMissing', message: `listed but not there: ${absent.join(', ')}` }
          : undefined,
      ...outcome,
      problems,
      requeueAfter: earliest(outcome.requeueAfter, requeueAfter),
    };
    if (!this.#object.metadata.deletionTimestamp) {
      await this.#record(kept);
      return result;
    }
    if (kept.length > 0 && !(await this.#homeIsTerminating())) {
      return { ...result, advice: this.#howToLetGo(), requeueAfter: earliest(result.requeueAfter, CLEANUP_RETRY) };
    }
    if (kept.length > 0) await this.#reportLeft(kept, problems);
    await this.#record([]);
    return undefined;
  }

  /** The annotation and the finalizer come and go together. */
  async #record(sites: Site[]): Promise<void> {
    const { annotations, finalizers = [], resourceVersion, deletionTimestamp } = this.#object.metadata;
    this.#recorded = sites.map(({ placement }) => placement);
    const text = printPlacements(this.#recorded);
    const holds = finalizers.includes(FINALIZER);
    // No finalizer can be added to an object that is being deleted.
    const shouldHold = text !== undefined && (holds || !deletionTimestamp);
    if (annotations?.[ANNOTATIONS.placements] === text && holds === shouldHold) return;
    const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
    const metadata = {
      resourceVersion,
      annotations: { [ANNOTATIONS.placements]: text ?? null },
      finalizers: shouldHold ? [...others, FINALIZER] : others,
    };
    try {
      this.#object = await this.#session.patch({ metadata });
    } catch (error) {
      if (!(deletionTimestamp && isNotFound(error))) throw error;
    }
  }

  /** Asked by dry run, since a scoped install may not read Namespaces. */
  async #homeIsTerminating(): Promise<boolean> {
    const namespace = homeOf(this.#object);
    try {
      await this.#runtime.client.create(
        EVENTS,
        { metadata: { namespace, name: 'probe' }, involvedObject: { namespace } },
        { dryRun: true },
      );
      return false;
    } catch (error) {
      if (!hasStatus(error, 403, 409)) throw error;
      return isNamespaceTerminating(error);
    }
  }

  async #reportLeft(sites: Site[], problems: Problem[]): Promise<void> {
    const { install, events, log } = this.#runtime;
    const { name, uid } = this.#object.metadata;
    const where = sites.map(
      ({ placement }) => `${placement.name} in ${placement.namespace === ALL ? 'any namespace' : placement.namespace}`,
    );
    const cause = problems[0] ? ` (${problems[0].subject}: ${problems[0].message})` : '';
    const message = `${keyOf(this.#object.metadata)} went with its namespace and may have left Secrets and references behind${cause}: ${where.join(', ')}`;
    log.warn({ kind: this.#resource.kind }, message);
    // Its own namespace takes no more Events.
    await events.emit(
      this.#resource,
      { metadata: { name, uid, namespace: install.namespace } },
      { type: 'Warning', reason: 'LeftBehind', message },
    );
  }

  #howToLetGo(): string {
    const { name, namespace } = this.#object.metadata;
    const patch = `kubectl patch ${this.#resource.kind.toLowerCase()}/${name} -n ${namespace} --type=merge -p '{"metadata":{"finalizers":null}}'`;
    return `Deletion waits until its Secrets and references are gone; to leave them behind, remove the finalizer: ${patch}`;
  }
}

function siteProblems({ placement: { namespace }, mirrors, barred }: Site): Problem[] {
  const subject = namespace === ALL ? 'namespaces' : `namespace/${namespace}`;
  if (barred) return [{ subject, reason: 'NotAllowed', message: barred }];
  const failed = mirrors.find(({ error }) => error);
  if (!failed) return [];
  const { resource, name } = failed.spec;
  const what = name ? `the ${resource.kind} ${name}` : `${resource.kind}s`;
  return [requestProblem(subject, `watch ${what} ${namespace === ALL ? 'across the cluster' : 'there'}`, failed.error)];
}

function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [`${problem.subject} ${problem.message}`, problem])).values()];
}

export function earliest(...delays: (number | undefined)[]): number | undefined {
  const least = Math.min(...delays.map((delay) => delay ?? Infinity));
  return Number.isFinite(least) ? least : undefined;
}
