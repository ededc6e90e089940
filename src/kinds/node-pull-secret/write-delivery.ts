import { randomBytes } from 'node:crypto';
import { NODE_DELIVERIES } from '../../api/kinds.ts';
import { ANNOTATIONS, LABELS } from '../../api/names.ts';
import type { NodeDelivery } from '../../api/node-delivery.ts';
import { slotOf } from '../../api/outputs.ts';
import { keyOf, ownerReference } from '../../base/resource.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import { SECOND } from '../../base/time.ts';
import { NODES } from '../../kube/resources.ts';
import type { CachedSpec } from './cached-delivery.ts';
import type { Fleet, NodeState } from './fleet.ts';
import { planTrust, type TrustStep } from './plan-trust.ts';
import { entriesOf } from './shares.ts';

export interface NodeWrite {
  /** What the spec was planned on. */
  state: Pick<NodeState, 'node' | 'delivery'>;
  spec: CachedSpec;
  /** By slot: the content that has yet to be sealed. */
  toSeal?: Map<string, Sensitive<string>>;
  step?: TrustStep;
}

/** Writes NodeDeliveries, one write at a time for each node. */
export class DeliveryWriter {
  readonly #fleet: Fleet;
  readonly #writing = new Map<string, Promise<unknown>>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** `backlog` is how many milliseconds the nodes that are queued behind this one will take. */
  async write(write: NodeWrite, backlog = 0): Promise<'outdated' | void> {
    const { name } = write.state.node.metadata;
    // Each write has every pool's share in it, so one that was planned before another would undo it.
    const other = this.#writing.get(name);
    const [planned, present] = [write.state.delivery, this.#fleet.deliveries.get({ name })];
    const fields = ['uid', 'generation'] as const;
    if (other || fields.some((field) => planned?.metadata[field] !== present?.metadata[field])) {
      await other?.catch(() => undefined);
      return 'outdated';
    }
    const writing = this.#writeIfTrusted(write, backlog).finally(() => this.#writing.delete(name));
    this.#writing.set(name, writing);
    return await writing;
  }

  /** A write that is not made is `outdated`, so that no Event tells of it as a delivery. */
  async #writeIfTrusted(write: NodeWrite, backlog: number): Promise<'outdated' | void> {
    const fleet = this.#fleet;
    const { state, step = 'none', toSeal } = write;
    const { name } = state.node.metadata;
    const spec = { ...write.spec, controllerKey: fleet.peers.publicKey };
    if (step !== 'none' && state.delivery) {
      // Had the policy lapsed while the probe was under way, what was witnessed is void.
      const inForce = await fleet.confirmPolicy(0);
      if (!inForce || planTrust(state.delivery, fleet.witnessed.get(name)) !== step)
        return 'outdated';
      if (step === 'challenge') spec.challenge = randomBytes(16).toString('base64url');
      if (step === 'trust')
        [spec.trustedKey, spec.challenge] = [state.delivery.status?.publicKey, undefined];
      if (spec.challenge) fleet.witnessed.set(name, spec.challenge);
      if (step === 'witness') return 'outdated';
    }
    if (toSeal?.size && !(await fleet.confirmPolicy(SECOND))) return 'outdated';
    fleet.deliveries.record(await this.#send({ ...write, spec }, backlog));
  }

  async #send(
    { state: { node, delivery }, spec, toSeal }: NodeWrite,
    backlog: number,
  ): Promise<NodeDelivery> {
    const { client, install } = this.#fleet.cluster;
    const { name } = node.metadata;
    // By the trusted key, not the latest seen: another may have been published since the plan.
    const peer = this.#fleet.peers.get(name, spec.trustedKey);
    const sources = await Promise.all(
      (spec.sources ?? []).map(async ({ sealedBytes: _size, ...entry }) => {
        const text = toSeal?.get(slotOf(entry.delivery, entry));
        return {
          ...entry,
          sealed: text && (await peer?.seal(text, { node: name, subject: keyOf(entry) })),
        };
      }),
    );
    const ownerReferences = node.metadata.uid ? [ownerReference(NODES, node.metadata)] : [];
    if (!delivery) {
      const metadata = { name, labels: { [LABELS.install]: install.namespace }, ownerReferences };
      return await client.create(NODE_DELIVERIES, { metadata, spec: { ...spec, sources } });
    }

    // Ciphertext that stays is not in memory, so the server copies it into the new spec.
    const slots = [...entriesOf(delivery).keys()];
    const copies = (spec.sources ?? []).flatMap((entry, index) => {
      const from = `/spec/sources/${slots.indexOf(slotOf(entry.delivery, entry))}/sealed`;
      return entry.sealedBytes ? { op: 'copy', from, path: `/next/sources/${index}/sealed` } : [];
    });
    // Nobody applies a NodeDelivery, and once its managedFields are cleared the server stops
    // tracking them on each write.
    const metadata = {
      uid: delivery.metadata.uid,
      ownerReferences,
      annotations: { ...delivery.metadata.annotations, [ANNOTATIONS.backlog]: backlog.toFixed(0) },
      managedFields: [{}],
      ...(copies.length > 0 && { resourceVersion: delivery.metadata.resourceVersion }),
    };
    return await client.jsonPatch(NODE_DELIVERIES, { name }, [
      ...Object.entries(metadata).map(([field, value]) => ({
        op: 'add',
        path: `/metadata/${field}`,
        value,
      })),
      { op: 'add', path: '/next', value: { ...spec, sources } },
      ...copies,
      { op: 'move', from: '/next', path: '/spec' },
    ]);
  }
}
