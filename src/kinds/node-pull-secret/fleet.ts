import { policyName } from '../../api/install.ts';
import { NODE_DELIVERIES, NODE_PULL_SECRETS } from '../../api/kinds.ts';
import { LABELS } from '../../api/names.ts';
import type { NodeDelivery, Share } from '../../api/node-delivery.ts';
import { selects } from '../../api/selector.ts';
import { sameJson } from '../../base/json.ts';
import type { KubeObject } from '../../base/resource.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import type { Mirror } from '../../kube/mirror.ts';
import { NODES } from '../../kube/resources.ts';
import { creating, isInForce, PolicyProbe } from '../../rbac/policy-probe.ts';
import type { AgentMonitor } from './agent-monitor.ts';
import { type CachedDelivery, DELIVERY_WATCH } from './cached-delivery.ts';
import { type Digest, Peers } from './peers.ts';
import type { NodePullSecret } from './schema.ts';
import { sharesOn } from './shares.ts';

/** All that is known of one node. */
export interface NodeState {
  node: KubeObject;
  delivery: CachedDelivery | undefined;
  shares: Share[];
  /** Left out while it has published no key. */
  digest?: Digest;
  /** Why its NodeDelivery is not this install's to write. */
  rival?: string;
  /** Whether its agent has stopped showing that it is alive. */
  silent?: boolean;
}

function labelsOnly({ metadata: { name, uid, resourceVersion, labels } }: KubeObject): KubeObject {
  return { metadata: { name, uid, resourceVersion, labels } };
}

/** The nodes and their NodeDeliveries, which all pools share. */
export class Fleet {
  readonly cluster: Cluster;
  readonly nodes: Mirror<KubeObject>;
  readonly deliveries: Mirror<NodeDelivery, CachedDelivery>;
  readonly pools: Mirror<NodePullSecret>;
  /** Each is told of a node that has changed; with no name, any may have. */
  readonly listeners = new Set<(node?: string) => void>();
  /** Counts the changes to which nodes there are, and to their labels. */
  membership = 0;
  readonly peers = new Peers();
  /** The policy that holds each agent to its own node, without which no key can be trusted. */
  readonly #policy: PolicyProbe;
  policyUnconfirmed = false;
  policyProblems: Problem[] = [];
  /** The challenges seen unanswered since that policy came into force, by node. */
  readonly witnessed = new Map<string, string>();
  agents: AgentMonitor | undefined;

  constructor(cluster: Cluster) {
    const { client, watches, install } = cluster;
    this.cluster = cluster;
    this.pools = watches.subscribe(client, { resource: NODE_PULL_SECRETS }, () => undefined);
    this.deliveries = watches.subscribe(client, DELIVERY_WATCH, (update) => this.tell(update?.key));
    const nodes = { resource: NODES, metadataOnly: true, project: labelsOnly };
    this.nodes = watches.subscribe(client, nodes, (update) => {
      // Kubelets update their Node all the time, and nearly none of that matters here.
      const [before, after] = [update?.before?.metadata, update?.after?.metadata];
      if (update && before?.uid === after?.uid && sameJson(before?.labels, after?.labels)) return;
      this.membership++;
      this.tell(update?.key);
    });
    const name = policyName(install, NODE_DELIVERIES.plural);
    this.#policy = new PolicyProbe(() => isInForce(name, creating(client, NODE_DELIVERIES)));
  }

  tell(node?: string): void {
    for (const listener of this.listeners) listener(node);
  }

  /** Resolves once the nodes can be planned, or it is clear that they cannot. */
  async load(): Promise<void> {
    // Without the Leases, a restart would show a pool with a silent agent as Ready for a moment.
    await Promise.all([
      this.nodes.settled,
      this.deliveries.settled,
      this.pools.settled,
      this.agents?.settled,
    ]);
    this.peers.use(await this.cluster.key());
  }

  get synced(): boolean {
    return this.nodes.synced && this.deliveries.synced && this.pools.synced;
  }

  /** Why what is known of the nodes may be out of date. */
  problems(): Problem[] {
    return [this.nodes, this.deliveries, this.pools].flatMap(({ spec, error }) =>
      error
        ? problemOf(spec.resource.plural, 'watch them, which keyward manifests grants', error)
        : [],
    );
  }

  /** Whether the policy is in force. With a `maxAge` of 0, by a probe that begins after this call. */
  async confirmPolicy(maxAge: number): Promise<boolean> {
    const subject = `validatingadmissionpolicy/${policyName(this.cluster.install, NODE_DELIVERIES.plural)}`;
    const message =
      'it is not in force, so any agent could publish a key for any node, and nothing is sealed; keyward manifests prints it';
    let inForce = false;
    try {
      inForce = await this.#policy.check(maxAge);
      this.policyProblems = inForce ? [] : [{ subject, reason: 'PolicyMissing', message }];
    } catch (error) {
      // If the server is merely away, nothing new is known, and nothing is sealed until it is back.
      if (!this.#policy.inForce) this.policyProblems = [problemOf(subject, 'probe it', error)];
    }
    if (inForce !== this.policyUnconfirmed) return inForce;
    this.policyUnconfirmed = !inForce;
    this.witnessed.clear();
    this.tell();
    return inForce;
  }

  /** Nothing for a node that does not exist. */
  stateOf(name: string): NodeState | undefined {
    const [node, found] = [this.nodes.get({ name }), this.deliveries.get({ name })];
    if (!node) return undefined;
    const rival = this.rivalOn(found);
    const delivery = rival ? undefined : found;
    return {
      node,
      delivery,
      rival,
      shares: sharesOn(node, delivery, () => [...this.pools.values()]),
      digest: this.peers.digestFor(name, delivery?.status?.publicKey),
      silent: delivery && this.agents?.isSilent(delivery),
    };
  }

  /** NodeDeliveries are named after their nodes, so two installs with pools would fight over them. */
  rivalOn(delivery: CachedDelivery | undefined): string | undefined {
    const install = delivery?.metadata.labels?.[LABELS.install];
    if (!install || install === this.cluster.install.namespace) return undefined;
    return `the install in ${install} serves it; if that install is gone, run kubectl delete nodedeliveries -l ${LABELS.install}=${install}`;
  }

  /** Whether a pool selects the node and has yet to write its share there. */
  awaitsAnotherPool({ node, shares }: NodeState): boolean {
    return this.pools
      .values()
      .filter(({ spec }) => !spec.suspend && selects(spec.nodeSelector, node.metadata.labels))
      .some(({ metadata }) => !shares.some(({ pool }) => pool === metadata.name));
  }
}
