import { messageOf } from '../../base/errors.ts';
import { backoff, MINUTE, SECOND } from '../../base/time.ts';
import { type Answer, type Plan, planCheck, type Target } from '../../delivery/change.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import { parseImage, repositoryOf } from '../../registry/image.ts';
import { pickForContainers } from '../../registry/match-containers.ts';
import { mergeForOutput } from '../../registry/outputs.ts';
import { resolveDigest } from '../../registry/resolve.ts';
import { entriesOfKept } from '../../sources/logins.ts';
import { sourcesDigest } from '../../sources/source.ts';
import type { Pool } from './pool.ts';
import type { NodePullSecret } from './schema.ts';

const RETRY = { first: SECOND, longest: MINUTE };

type Resolved = Pick<NonNullable<NodePullSecret['status']>, 'resolvedImage' | 'targetDigest'>;

const questionOf = ({ object, content }: Pool) =>
  `${object.spec.image} ${sourcesDigest(content.sources)}`;

/**
 * Follows one pool's tag. It asks the registry when the answer is due, or the image or the
 * credentials have changed.
 */
export class ImageResolver {
  readonly #cluster: Cluster;
  #resolved: Resolved;
  #last: (Answer & { question: string }) | undefined;
  #failures = 0;

  constructor(cluster: Cluster, { status }: NodePullSecret) {
    this.#cluster = cluster;
    this.#resolved = { resolvedImage: status?.resolvedImage, targetDigest: status?.targetDigest };
  }

  statusOf({ spec }: NodePullSecret): Resolved {
    return spec.image && this.#resolved.resolvedImage === spec.image ? this.#resolved : {};
  }

  /** `repository@digest`, once the pool's present image has been resolved. */
  imageOf(object: NodePullSecret): string | undefined {
    const { resolvedImage, targetDigest } = this.statusOf(object);
    return (
      resolvedImage && targetDigest && `${repositoryOf(parseImage(resolvedImage))}@${targetDigest}`
    );
  }

  plan(target: Target, pool: Pool): Plan<{ resolve: Pool }> | undefined {
    // With a source out of reach the registry would be asked with the wrong credential, or none.
    const unread = pool.content.sources.some(
      ({ state }) => state === 'unreadable' || state === 'pending',
    );
    if (unread || target.name !== pool.object.spec.image) return undefined;
    const last = this.#last?.question === questionOf(pool) ? this.#last : undefined;
    return planCheck(
      { target, action: 'resolve it', intent: questionOf(pool), write: { resolve: pool } },
      last,
      this.#cluster.now(),
    );
  }

  /** Returns whether the image has moved. */
  async resolve(pool: Pool, signal: AbortSignal): Promise<boolean> {
    const { settings, now } = this.#cluster;
    const [before, question] = [this.imageOf(pool.object), questionOf(pool)];
    const { image = '' } = pool.object.spec;
    try {
      this.#resolved = { resolvedImage: image, targetDigest: await this.#ask(image, pool, signal) };
      this.#failures = 0;
      this.#last = { question, due: now() + settings.imagePoll * (0.9 + Math.random() / 5) };
    } catch (error) {
      const problem = {
        subject: `image/${image}`,
        reason: 'ResolveFailed',
        message: messageOf(error),
      } as const;
      this.#last = { question, problem, due: now() + backoff(++this.#failures, RETRY) };
    }
    return this.imageOf(pool.object) !== before;
  }

  async #ask(name: string, { content: { kept } }: Pool, signal: AbortSignal): Promise<string> {
    const image = parseImage(name);
    if (image.digest) return image.digest;
    const pick = pickForContainers(mergeForOutput('Ostree', entriesOfKept(kept)), image);
    const credential = pick.outcome === 'credential' ? pick.credential : undefined;
    const { insecureRegistries: insecure, proxies } = this.#cluster.settings;
    return await resolveDigest(image, credential, { insecure, proxies }, signal);
  }
}
