import type { Share } from '../../api/node-delivery.ts';
import { slotOf } from '../../api/outputs.ts';
import { selects } from '../../api/selector.ts';
import { setDigest } from '../../base/digest.ts';
import { type KubeObject, refOf } from '../../base/resource.ts';
import type { Logins } from '../../sources/logins.ts';
import type { Retention } from '../../sources/retain.ts';
import type { NodePullSecret } from './schema.ts';

/** A NodePullSecret with its sources as they are now. */
export interface Pool {
  object: NodePullSecret;
  content: Retention<Logins>;
  /** `repository@digest`, once the pool's present image has been resolved. */
  image?: string;
  /** For a pool with waves: whether a node's kubelet says that it is not Ready. */
  isNotReady?(node: string): boolean;
}

/** The value of `status.observedTargets`, given all the nodes there are. */
export function membersDigest({ spec }: NodePullSecret, nodes: KubeObject[]): string {
  const members = nodes.filter(({ metadata }) => selects(spec.nodeSelector, metadata.labels));
  return setDigest(members.map(({ metadata }) => metadata.uid));
}

/** Why the content is plainly worse than any that a node may hold. */
export function whyWorse({ kept }: Retention<Logins>): string | undefined {
  const isEmpty = kept.every(({ content, hold }) => !hold && content?.usable === 0);
  return isEmpty && kept.length > 0 ? 'no login is left' : undefined;
}

/**
 * Pools that name one source share one version of it. What is one login less for this pool may be the
 * last of another, whose own hold would then protect nothing. `changes` says whether this write
 * replaces what is in a slot.
 */
export function whyWorseForOthers(
  { object, content: { kept } }: Pool,
  others: Pick<Share, 'pool' | 'sources'>[],
  changes: (slot: string) => boolean,
): string | undefined {
  const empty = kept
    .filter(({ content, hold }) => !hold && content?.usable === 0)
    .map(({ source }) => slotOf(object.spec.delivery, refOf(source)));
  const emptied = others.find(
    ({ sources }) => sources.every((slot) => empty.includes(slot)) && sources.some(changes),
  );
  return emptied && `no login is left for the pool ${emptied.pool}, which has the same source`;
}
