import { hash } from 'node:crypto';
import type { ImageCheck } from '../../api/image-check.ts';
import type { OutputName } from '../../api/node-paths.ts';
import type { DeliveringObject } from '../../api/schema.ts';
import { messageOf } from '../../base/errors.ts';
import { backoff, MINUTE, SECOND } from '../../base/time.ts';
import type { Problem } from '../../controller/problem.ts';
import { parseImage } from '../../registry/image.ts';
import { type Pull, type PullFailure, pullsOf, whyPullFails } from '../../registry/pulls.ts';
import { entriesOfKept, type Logins } from '../../sources/logins.ts';
import type { Retention } from '../../sources/retain.ts';
import { type Plan, planCheck, subjectOf, type Target } from '../change.ts';
import type { Cluster } from '../cluster.ts';
import type { Context, Delivery } from '../driver.ts';
import type { Observed } from '../observed.ts';

/** A registry that is down must not keep a token from being replaced before it runs out. */
const PATIENCE = MINUTE;
/** A new password may take a moment to become valid, and many wrong ones may lock the account. */
const RETRY = { first: 2 * SECOND, longest: 5 * MINUTE };

const CHECK: Target = { kind: 'Check', name: 'images' };

type Checked = DeliveringObject & { spec: { check?: ImageCheck } };

/** Whether one content can pull the images, and what the registries have said so far. */
class Question {
  /** It stands for the logins, and never leaves this process. */
  readonly id: string;
  /** The pulls that have not passed, each with its last failure. */
  readonly #open: Map<Pull, PullFailure | undefined>;
  #attempts = 0;
  /** When to ask again. */
  due: number | undefined;
  /** When the content stops waiting for an answer. */
  deadline = Infinity;

  constructor(id: string, pulls: Pull[]) {
    this.id = id;
    this.#open = new Map(pulls.map((pull) => [pull, undefined]));
  }

  get hasPassed(): boolean {
    return this.#open.size === 0;
  }

  /** The most telling. */
  get failure(): (PullFailure & { image: string }) | undefined {
    const all = [...this.#open].flatMap(([{ name }, one]) => (one ? { ...one, image: name } : []));
    return all.find(({ refused }) => refused) ?? all[0];
  }

  async ask({ settings, now }: Cluster, signal: AbortSignal): Promise<void> {
    const access = { insecure: settings.insecureRegistries, proxies: settings.proxies };
    const askedAt = now();
    const answers = await Promise.all(
      [...this.#open.keys()].map(async (pull) => ({
        pull,
        failure: await whyPullFails(pull, access, signal),
      })),
    );
    for (const { pull, failure } of answers)
      if (!failure) this.#open.delete(pull);
      // A password that was refused gets no better because the registry has since gone down.
      else if (failure.refused || !this.#open.get(pull)?.refused) this.#open.set(pull, failure);
    this.deadline = Math.min(this.deadline, askedAt + PATIENCE);
    this.due = now() + backoff(++this.#attempts, RETRY);
  }
}

/**
 * Adds `spec.check` to a kind that delivers logins. `readersOf` names those who read its targets,
 * since each has its own way to pick a login.
 */
export function withImageCheck<T extends Checked, W>(
  delivery: Delivery<T, Logins, W>,
  readersOf: (object: T) => OutputName[],
): Delivery<T, Logins, W | Question> {
  return {
    ...delivery,
    driver(context, first) {
      const driver = delivery.driver(context, first);
      let question: Question | undefined;
      return async (object, content) => {
        const observed = await driver(object, content);
        const objection = objectionTo(object, context.cluster);
        const images = objection ? undefined : object.spec.check?.images;
        question = images && questionFor(images, readersOf(object), content, question);
        return question
          ? asking(observed, question, context)
          : withoutAsking<W>(observed, objection);
      };
    },
  };
}

function objectionTo({ metadata, spec }: Checked, { install }: Cluster): Problem | undefined {
  if (!spec.check || metadata.deletionTimestamp) return undefined;
  const subject = 'spec.check';
  // A tenant could otherwise have the controller probe any host that it can reach.
  if (metadata.namespace && metadata.namespace !== install.namespace) {
    const message = `only an object in ${install.namespace} may have the controller ask a registry, so these logins are not checked`;
    return { subject, reason: 'NotAllowed', message };
  }
  try {
    for (const image of spec.check.images) parseImage(image);
    return undefined;
  } catch (error) {
    return { subject, reason: 'InvalidSpec', message: messageOf(error) };
  }
}

/** The last question, for as long as it is about the same logins. */
function questionFor(
  images: string[],
  readers: OutputName[],
  { kept, sources }: Retention<Logins>,
  last: Question | undefined,
): Question {
  // An image with no login here may have had one from a source that has failed. What becomes of
  // that one is for `retain` to say, and must not keep the other sources from being rotated.
  const isWhole = !kept.some(({ hold }) => hold) && !sources.some(({ state }) => state === 'gone');
  const texts = kept.map(({ content }) => content?.text.reveal());
  const id = hash('sha256', JSON.stringify([images, readers, isWhole, texts]));
  if (last?.id === id) return last;
  const pulls = pullsOf(images, readers, entriesOfKept(kept));
  return new Question(id, isWhole ? pulls : pulls.filter(({ logins }) => logins.length > 0));
}

function withoutAsking<W>(observed: Observed<W>, objection: Problem | undefined): Observed<W> {
  return {
    ...observed,
    // No login can pull an image whose name is mistyped.
    check: objection?.reason === 'InvalidSpec' ? { refusal: objection.message } : undefined,
    // An earlier spec may have had a check.
    plan: (target, wasInOrder) =>
      target.kind === CHECK.kind ? undefined : observed.plan(target, wasInOrder),
    summarize(totals) {
      const outcome = observed.summarize(totals);
      return objection ? { ...outcome, problems: [...outcome.problems, objection] } : outcome;
    },
  };
}

function asking<W>(
  observed: Observed<W>,
  question: Question,
  { cluster, session, touch, invalidate }: Context,
): Observed<W | Question> {
  const { failure, hasPassed, deadline } = question;
  const cause = failure && `${failure.image}: ${failure.message}`;
  const isUnanswered = !hasPassed && !failure?.refused;
  const pending = isUnanswered && cluster.now() < deadline;
  /** The targets whose content would be replaced. Without one, no registry is asked. */
  const waiting = new Set<string>();

  function planQuestion(): Plan<Question> | undefined {
    const { id: intent, due } = question;
    if (question.hasPassed || waiting.size === 0) return undefined;
    const message = `the new logins wait up to a minute for an answer about ${cause}`;
    const problem = { subject: subjectOf(CHECK), reason: 'Progressing', message } as const;
    const last = due === undefined ? undefined : { due, ...(pending && cause && { problem }) };
    const action = 'ask the registry';
    return planCheck({ target: CHECK, action, intent, write: question }, last, cluster.now());
  }

  return {
    ...observed,
    check: { pending, refusal: failure?.refused ? `it cannot pull ${cause}` : undefined },
    due: Math.min(observed.due ?? Infinity, pending ? deadline : Infinity),
    plan(target, wasInOrder) {
      if (target.kind === CHECK.kind) return planQuestion();
      const plan = observed.plan(target, wasInOrder);
      const replaces = plan?.changes[0]?.replaces ?? plan?.meanwhile?.replaces;
      if (replaces && waiting.size === 0 && !hasPassed) touch(CHECK);
      if (replaces) waiting.add(subjectOf(target));
      else waiting.delete(subjectOf(target));
      return plan;
    },
    async write(write) {
      if (!(write instanceof Question)) return await observed.write(write);
      const before = write.failure?.message;
      await write.ask(cluster, session.signal);
      // Every target is then planned again, which the same answer is not worth.
      if (write.failure?.message !== before || write.hasPassed) invalidate();
    },
    summarize(totals) {
      const outcome = observed.summarize(totals);
      if (!isUnanswered || pending) return outcome;
      const message = `the new logins were let go unchecked, after a minute with no answer about ${cause}`;
      return { ...outcome, warning: { reason: 'CheckUnanswered', message } };
    },
  };
}
