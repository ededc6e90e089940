import type { CopyName } from '../../../api/placements.ts';
import type { TargetingObject } from '../../../api/schema.ts';
import type { RestartRecord } from '../../../api/status.ts';
import { Sensitive } from '../../../base/sensitive.ts';
import { SECOND } from '../../../base/time.ts';
import { sourceName } from '../../../kube/pod-sources.ts';
import { subjectOf, type Target } from '../../change.ts';
import type { Content } from '../../copies.ts';
import type { Context } from '../../driver.ts';
import { digestsDiffer, keyedDigest } from '../../own-secrets.ts';
import type { Restarter } from '../../restarts.ts';
import { DEFAULT_DEADLINE } from '../roll.ts';
import { isListed, type RestartList, recordAfter } from './restart.ts';
import type { Watched } from './watch.ts';

/** The Secret and the ConfigMap of one commit arrive within this, and roll a workload once. */
export const LIST_PACING = { settle: 2 * SECOND };

/** Keeps in the inventory which content the workloads of a `restart` list are owed a restart for. */
export class OwedRestarts {
  readonly #context: Context;
  readonly #restarter: Restarter;
  #list: RestartList | undefined;
  /** Kept while the source is away, so that a namespace whose copy was withdrawn stays in it. */
  #owedIn: Set<string> | undefined;
  #replaced: string | undefined;
  /** Whether a namespace is left unplanned, whose workloads may still be owed a restart. */
  #hasUnplanned = false;
  #joined: { generation?: number; leave: AbortController } | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#restarter = { pace: context.state.pace };
  }

  /** Records the content. `besideSource` is the namespace in which the source stands for a copy. */
  async listFor(
    object: TargetingObject,
    watched: Watched,
    copy: CopyName,
    content: Content | undefined,
    besideSource: string | undefined,
  ): Promise<RestartList | undefined> {
    const { cluster, state } = this.#context;
    const [{ inventory }, { listed, workloads, namespaces }] = [state, watched];
    if (listed.length === 0) [inventory.restarts, inventory.restartsAtSource] = [{}, undefined];
    if (listed.length === 0 || !content) return this.#use(undefined, watched);

    const last = inventory.restarts;
    const revision = keyedDigest(await cluster.key(), object, new Sensitive(content.digest));
    inventory.restarts = recordAfter(last, object, revision);
    if (last.revision !== revision) this.#replaced = last.revision;
    this.#hasUnplanned = watched.placements.some(({ labelsUnknown }) => labelsUnknown);
    if (!this.#owedIn || inventory.restarts.owed !== last.owed) {
      const candidates = Iterator.from(inventory.restarts.owed ? namespaces.candidates() : []);
      this.#owedIn = new Set(candidates.filter((name) => namespaces.stateOf(name) === 'chosen'));
    }
    const atSource = { ...(inventory.restartsAtSource ?? last) };
    if (!digestsDiffer(atSource.revision ?? revision, revision)) atSource.revision = revision;
    const isTarget = besideSource && namespaces.stateOf(besideSource) !== 'unchosen';
    inventory.restartsAtSource = isTarget ? atSource : undefined;

    const list = {
      object,
      listed,
      workloads,
      source: sourceName(copy),
      content,
      record: inventory.restarts,
      replaced: this.#replaced,
      atSource: inventory.restartsAtSource,
      owedIn: this.#owedIn,
      deadline: DEFAULT_DEADLINE,
      forgiven: state.pace.forgiven,
      now: cluster.now,
    };
    return this.#use(list, watched);
  }

  /** The workloads beside the source are owed a restart from now on. */
  accept(record: RestartRecord): void {
    Object.assign(this.#list?.atSource ?? {}, record);
  }

  /**
   * The new pods would read a change that a policy has not seen yet, and then be rolled for it
   * again. Returns whether the restart is still as it was planned, after the wait.
   */
  async prepareRoll(workload: Target): Promise<boolean> {
    const { cluster, session, state } = this.#context;
    const intent = () => state.pace.owed.get(subjectOf(workload))?.intent;
    const [observation, planned] = [state.observation, intent()];
    await cluster.restarts.refresh(workload);
    return !session.signal.aborted && state.observation === observation && intent() === planned;
  }

  /** No plan has a workload that is owed a restart. */
  settle(): void {
    if (this.#hasUnplanned) return;
    for (const record of [this.#list?.record, this.#list?.atSource])
      if (record) record.owed = undefined;
  }

  #use(list: RestartList | undefined, { namespaces }: Watched): RestartList | undefined {
    const { cluster, session, state } = this.#context;
    this.#list = list;
    this.#restarter.lists = (workload, source) =>
      source === list?.source &&
      !state.object.spec.suspend &&
      isListed(list, workload) &&
      list.workloads.covers(workload) &&
      namespaces.stateOf(workload.namespace ?? '') === 'chosen';

    // Joining has every policy planned again, so that happens only when the list may have changed.
    const generation = list?.object.metadata.generation;
    if (generation === this.#joined?.generation) return list;
    this.#joined?.leave.abort();
    this.#joined = list && { generation, leave: new AbortController() };
    if (this.#joined)
      cluster.restarts.join(
        this.#restarter,
        AbortSignal.any([session.signal, this.#joined.leave.signal]),
      );
    return list;
  }
}
