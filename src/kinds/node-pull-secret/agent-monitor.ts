import { conditionOf, dated } from '../../api/condition.ts';
import { NODE_DELIVERIES } from '../../api/kinds.ts';
import { LABELS } from '../../api/names.ts';
import type { NodeDelivery } from '../../api/node-delivery.ts';
import { messageOf } from '../../base/errors.ts';
import { MINUTE, SECOND } from '../../base/time.ts';
import { runtimeQueue } from '../../controller/controller.ts';
import { BEAT, Renewals } from '../../controller/heartbeat.ts';
import type { WorkQueue } from '../../controller/queue.ts';
import type { Runtime } from '../../controller/runtime.ts';
import { hasStatus } from '../../kube/errors.ts';
import type { Mirror } from '../../kube/mirror.ts';
import { LEASES, type Lease } from '../../kube/resources.ts';
import {
  AGENT_LEASE_PREFIX,
  AGENT_LEASES,
  agentLeaseRef,
  lastSignOf,
} from '../../node-link/agent-lease.ts';
import { longestReportDelay } from '../../node-link/agent-status.ts';
import { type CachedDelivery, DELIVERY_WATCH, isReported } from './cached-delivery.ts';

/** An agent that answers within this costs no write of the controller's. */
const ANSWER_TIME = 5 * SECOND;

const MESSAGES = {
  AgentSilent: 'the agent has gone silent, so its files may be gone',
  Progressing: 'the agent has not answered the latest change',
};

/**
 * Notices the agents that are silent or behind. Those cannot correct their own last word, so it
 * sets their Ready condition to Unknown; an agent that returns writes its own again.
 */
export class AgentMonitor {
  readonly done: Promise<void>;
  readonly #runtime: Runtime;
  readonly #changed: (node: string) => void;
  readonly #queue: WorkQueue;
  readonly #leases: Mirror<Lease>;
  readonly #deliveries: Mirror<NodeDelivery, CachedDelivery>;
  readonly #renewals = new Renewals();
  readonly #silent = new Set<string>();
  /** By node: when the answer to its latest change is overdue. */
  readonly #overdue = new Map<string, number>();
  /** No NodeDelivery is marked before this time. */
  #heldUntil = 0;
  /** When the watch on the Leases was last found not to work. */
  #watchFailedAt = -Infinity;

  /** `changed` is told of a node whose agent has gone silent or come back. */
  constructor(runtime: Runtime, changed: (node: string) => void) {
    const { client, watches, install } = runtime;
    [this.#runtime, this.#changed] = [runtime, changed];
    this.#queue = runtimeQueue(runtime, 'agents', (node) => this.#check(node));
    this.done = this.#queue.done;
    this.#deliveries = watches.subscribe(client, DELIVERY_WATCH, (update) =>
      update ? this.#queue.add(update.key) : this.#checkAll(),
    );
    const leases = { resource: LEASES, namespace: install.namespace, labelSelector: AGENT_LEASES };
    this.#leases = watches.subscribe(client, leases, (update) => {
      const lease = update?.after ?? update?.before;
      if (!lease) return this.#checkAll();
      if (!update?.after) this.#renewals.forget(lease);
      this.#queue.add(lease.metadata.name.slice(AGENT_LEASE_PREFIX.length));
    });
  }

  /** Resolves once the Leases have been listed, or that has failed. */
  get settled(): Promise<void> {
    return this.#leases.settled;
  }

  isSilent(delivery: CachedDelivery): boolean {
    return Date.now() >= this.#silentFrom(delivery);
  }

  #silentFrom({ metadata, status }: CachedDelivery): number {
    if (!status?.heartbeatTime) return Infinity;
    const lease = this.#leases.get(agentLeaseRef(this.#runtime.install.namespace, metadata.name));
    return lastSignOf(status.heartbeatTime, lease, this.#renewals).silentFrom;
  }

  #checkAll(): void {
    for (const { metadata } of this.#deliveries.values()) this.#queue.add(metadata.name);
  }

  /**
   * After an outage every Lease is old until its agent has had a turn. To mark all nodes then would
   * only add to the server's load.
   */
  #trustsLeases(): boolean {
    const now = performance.now();
    if (now - this.#leases.heardAt > MINUTE) this.#watchFailedAt = now;
    return now - this.#watchFailedAt > BEAT + 2 * ANSWER_TIME;
  }

  async #check(node: string): Promise<void> {
    const delivery = this.#deliveries.get({ name: node });
    const silent = !!delivery && this.isSilent(delivery);
    if (silent !== this.#silent.has(node)) {
      if (!this.#silent.delete(node)) this.#silent.add(node);
      this.#changed(node);
    }
    if (!delivery || isReported(delivery)) this.#overdue.delete(node);
    else if (!this.#overdue.has(node))
      this.#overdue.set(node, Date.now() + ANSWER_TIME + longestReportDelay(delivery.metadata));
    if (!delivery) return;
    if (silent && !this.#trustsLeases()) return this.#queue.addAfter(node, ANSWER_TIME);
    if (silent) return await this.#markUnknown(delivery, 'AgentSilent');

    this.#queue.addAfter(node, this.#silentFrom(delivery) - Date.now());
    const patience = (this.#overdue.get(node) ?? Infinity) - Date.now();
    if (patience > 0) this.#queue.addAfter(node, patience);
    else await this.#markUnknown(delivery, 'Progressing');
  }

  async #markUnknown(
    { metadata, status }: CachedDelivery,
    reason: keyof typeof MESSAGES,
  ): Promise<void> {
    const { client, install, log } = this.#runtime;
    const present = conditionOf(status);
    // A failure that the agent reported says more than this would, and is not Ready either.
    if (!present || present.status === 'False' || present.reason === reason) return;
    if (metadata.labels?.[LABELS.install] !== install.namespace) return;
    const held = this.#heldUntil - Date.now();
    if (held > 0) return this.#queue.addAfter(metadata.name, held);

    const ready = { type: 'Ready', status: 'Unknown', reason, message: MESSAGES[reason] } as const;
    const patch = {
      // An answer that has arrived meanwhile must not be overwritten.
      metadata: { resourceVersion: metadata.resourceVersion },
      status: { conditions: [dated(ready, status, Date.now())] },
    };
    try {
      this.#deliveries.record(
        await client.patch(NODE_DELIVERIES, metadata, patch, { subresource: 'status' }),
      );
    } catch (error) {
      if (hasStatus(error, 404, 409)) throw error;
      this.#heldUntil = Date.now() + MINUTE;
      this.#queue.addAfter(metadata.name, MINUTE);
      log.warn({ node: metadata.name, error: messageOf(error) }, 'could not mark a lagging node');
    }
  }
}
