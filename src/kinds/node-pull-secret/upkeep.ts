import { NODE_DELIVERIES, NODE_PULL_SECRETS } from '../../api/kinds.ts';
import type { Share } from '../../api/node-delivery.ts';
import { sameJson } from '../../base/json.ts';
import { keyOf, ownerReference } from '../../base/resource.ts';
import { pause, SECOND } from '../../base/time.ts';
import { runtimeQueue } from '../../controller/controller.ts';
import type { Running } from '../../controller/runtime.ts';
import { nodeTarget } from '../../delivery/change.ts';
import { addToJournal, emptyJournal, type Journal, tellJournal } from '../../delivery/journal.ts';
import { NODES } from '../../kube/resources.ts';
import { AgentMonitor } from './agent-monitor.ts';
import { type Aggregate, keyFor } from './aggregate.ts';
import type { Fleet } from './fleet.ts';
import { entriesOf, specOf } from './shares.ts';
import type { DeliveryWriter } from './write-delivery.ts';

/** Work that concerns all nodes waits this long for more of their news. */
const GATHER = SECOND / 4;

const PROBE_INTERVAL = { inForce: 15 * SECOND, otherwise: 2 * SECOND };

/** What all pools work with. */
export interface Shared {
  fleet: Fleet;
  writer: DeliveryWriter;
  aggregate: Aggregate;
}

/**
 * What no pool's pass does. Every node has a NodeDelivery, for its agent to report in, and a node
 * that is gone has none. A deleted pool's shares go, and so does what nobody needs in the aggregate.
 */
export function startUpkeep({ fleet, writer, aggregate }: Shared): Running {
  const { cluster, nodes, deliveries, pools } = fleet;
  /** By deleted pool. */
  const journals = new Map<string, Journal>();
  const about = (name: string) => ({ resource: NODE_PULL_SECRETS, object: { metadata: { name } } });
  let loaded = false;

  const nodeQueue = runtimeQueue(cluster, NODE_DELIVERIES.plural, keepNode);
  const ownQueue = runtimeQueue(cluster, 'aggregate', async () => {
    const wasLoaded = loaded;
    await fleet.load();
    loaded = fleet.synced;
    if (!loaded) return;
    if (!wasLoaded) checkAll();
    for (const [pool, journal] of journals) tellJournal(cluster, journal, about(pool), false);
    journals.clear();
    if (aggregate.mirror.synced) await aggregate.update(withoutSurplus);
  });
  const tidy = () => ownQueue.addAfter('aggregate', GATHER);
  fleet.agents = new AgentMonitor(cluster, (node) => fleet.tell(node));

  function checkAll(): void {
    for (const { metadata } of [...nodes.values(), ...deliveries.values()])
      nodeQueue.add(metadata.name);
  }

  /** Deleting a suspended pool leaves what it made. */
  const stays = ({ pool, suspended }: Share) => suspended || !!pools.get({ name: pool });

  async function keepNode(name: string): Promise<void> {
    const state = loaded && fleet.stateOf(name);
    if (state === undefined) return await retire(name);
    if (!state || state.rival) return;
    const { node, delivery, shares } = state;
    const isOwned = sameJson(
      [ownerReference(NODES, node.metadata)],
      delivery?.metadata.ownerReferences,
    );
    if (isOwned && shares.every(stays)) return;
    const spec = specOf(shares.filter(stays), entriesOf(delivery), delivery);
    if (await writer.write({ state, spec })) return nodeQueue.add(name);
    for (const { pool } of shares.filter((share) => !stays(share))) {
      const journal = journals.get(pool) ?? emptyJournal();
      journals.set(pool, journal);
      addToJournal(cluster, journal, about(pool), { target: nodeTarget(name), effect: 'withdraw' });
      tidy();
    }
  }

  async function retire(name: string): Promise<void> {
    fleet.peers.forget(name);
    fleet.witnessed.delete(name);
    const delivery = deliveries.get({ name });
    if (!delivery || fleet.rivalOn(delivery)) return;
    // An agent takes a missing NodeDelivery for an outage, so this one is emptied first.
    if (delivery.spec.sources?.length) {
      const state = { node: { metadata: { name } }, delivery };
      await writer.write({ state, spec: { shares: [] } });
      return nodeQueue.add(name);
    }
    await cluster.client.delete(NODE_DELIVERIES, { name, uid: delivery.metadata.uid });
    deliveries.forget(delivery);
  }

  /** A node whose withdrawal is held needs its source after a reboot, whatever its pool says now. */
  function withoutSurplus(data: Record<string, string>): Record<string, string> {
    const ofPools = pools
      .values()
      .filter(({ spec }) => spec.delivery === 'Mounted')
      .flatMap(
        ({ metadata, spec }) => aggregate.kept.get(metadata.name) ?? spec.sources.map(keyOf),
      );
    const needed = new Set(ofPools.map(keyFor));
    if (Object.keys(data).every((key) => needed.has(key))) return data;
    for (const delivery of deliveries.values().filter((one) => !fleet.rivalOn(one)))
      for (const entry of delivery.spec.sources ?? [])
        if (entry.delivery === 'Mounted') needed.add(keyFor(keyOf(entry)));
    return Object.fromEntries(Object.entries(data).filter(([key]) => needed.has(key)));
  }

  /** A lapse of the policy voids the challenges that are still unanswered, so it must be noticed. */
  async function followPolicy(): Promise<void> {
    while (!cluster.signal.aborted) {
      const interval = PROBE_INTERVAL[fleet.policyUnconfirmed ? 'otherwise' : 'inForce'];
      if (pools.values().some(({ spec }) => spec.delivery === 'Sealed'))
        await fleet.confirmPolicy(interval);
      await pause(SECOND, cluster.signal);
    }
  }

  fleet.listeners.add((node) => {
    if (node) nodeQueue.add(node);
    else checkAll();
    if (!node || Object.keys(aggregate.data).length > 0) tidy();
  });
  pools.listeners.add((update) => {
    if (!update?.after) checkAll();
    tidy();
  });
  aggregate.mirror.listeners.add(tidy);
  ownQueue.add('aggregate');
  return {
    ready: () => loaded,
    done: Promise.all([nodeQueue.done, ownQueue.done, fleet.agents.done, followPolicy()]),
  };
}
