import { policyName } from '../../api/install.ts';
import { CONTROLLER_KEY_SECRET } from '../../api/names.ts';
import { pause, SECOND } from '../../base/time.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import type { Runtime } from '../../controller/runtime.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS } from '../../kube/resources.ts';
import { POLICIES } from './names.ts';
import { type Answer, askRevisions } from './question.ts';
import { Turns } from './turns.ts';

/**
 * How old the last proof that the policy is in force may be: for an empty reply to be trusted, while
 * there is nothing to ask, and in an outage.
 */
const PROOF_AGE = { silence: SECOND, idle: 5 * SECOND, outage: 15 * SECOND };

/** Asks the questions, and knows whether the admission policies behind them are in force. */
export class Asker {
  readonly turns = new Turns();
  /** Why an empty reply cannot be taken to mean that nothing has changed. */
  problem: Problem | undefined;
  /** Whether a Secret whose data changes gets a stamp. */
  hasStamps = false;
  /** Makes the controller's key again. A preview may not, and then has nothing to prove by. */
  makeKey: (() => Promise<unknown>) | undefined;

  readonly #runtime: Runtime;
  readonly #client: Client;
  readonly #onChange: () => void;
  #provenAt = -Infinity;
  #triedAt = -Infinity;
  #proving: Promise<void> | undefined;

  constructor(runtime: Runtime, onChange: () => void) {
    [this.#runtime, this.#onChange] = [runtime, onChange];
    // A question changes nothing, and must not wait in line behind the restarts that wait for it.
    this.#client = runtime.client.with({ writes: undefined, fence: undefined });
  }

  /** To be called only when `turns` allows a request. */
  async ask(namespace: string, revisions: Record<string, string>): Promise<Answer> {
    const { install, metrics } = this.#runtime;
    const asking = askRevisions(this.#client, install, namespace, revisions);
    const answer = await metrics.countQuestion(asking);
    const hadStamps = this.hasStamps;
    this.hasStamps = answer.isStamped;
    if (answer.revisions.size > 0 || answer.isCut) this.#proven();
    if (hadStamps !== this.hasStamps) this.#onChange();
    return answer;
  }

  /** Whether a reply with no warning means that nothing has changed. */
  async believesSilence(): Promise<boolean> {
    if (performance.now() - this.#provenAt > PROOF_AGE.silence) await this.prove();
    return performance.now() - this.#provenAt <= PROOF_AGE.silence;
  }

  /** Keeps the proof fresh while no other question does. */
  keepProving(): void {
    const age = performance.now() - Math.max(this.#provenAt, this.#triedAt);
    if (age > (this.problem ? SECOND : PROOF_AGE.idle)) void this.prove();
  }

  prove(): Promise<void> {
    this.#proving ??= this.#tryProof().finally(() => {
      [this.#proving, this.#triedAt] = [undefined, performance.now()];
    });
    return this.#proving;
  }

  async #tryProof(): Promise<void> {
    const { install, signal } = this.#runtime;
    const subject = `validatingadmissionpolicy/${policyName(install, POLICIES.answers)}`;
    const key = { namespace: install.namespace, name: CONTROLLER_KEY_SECRET };
    const isAnswered = async () => {
      await this.turns.urgent();
      return (await this.ask(key.namespace, { [key.name]: '' })).revisions.size > 0;
    };
    try {
      if (await isAnswered()) return;
      if (this.makeKey) await this.makeKey();
      else if (!(await this.#client.get(SECRETS, key, true))) return this.#proven();
      // Admission sees a new Secret, and a new policy, a moment late.
      await pause(SECOND, signal);
      if (await isAnswered()) return;
      const message =
        'it does not answer, so no change of a Secret is seen and nothing is restarted; keyward manifests prints it';
      this.#setProblem({ subject, reason: 'PolicyMissing', message });
    } catch (error) {
      if (performance.now() - this.#provenAt > PROOF_AGE.outage)
        this.#setProblem(problemOf(subject, 'learn whether it answers', error));
    }
  }

  #proven(): void {
    this.#provenAt = performance.now();
    this.#setProblem(undefined);
  }

  #setProblem(problem: Problem | undefined): void {
    const isNews = problem?.reason !== this.problem?.reason;
    this.problem = problem;
    if (isNews) this.#onChange();
  }
}
