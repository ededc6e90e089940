import { issuanceKey, issuanceOn, printIssuance } from '../../api/issuance.ts';
import { ProblemError, secretSubject } from '../../controller/problem.ts';
import { editAccount, type ReferenceEdit } from '../../delivery/accounts.ts';
import type { WantedSecret } from '../../delivery/owned-secret.ts';
import { hasStatus } from '../../kube/errors.ts';
import type { ServiceAccount } from '../../kube/resources.ts';
import type { AudienceGuard } from '../../sources/audience.ts';
import { issuanceFor, secretOf } from './credential.ts';
import type { Store } from './stores.ts';
import type { Watched } from './watch.ts';

const BOTH_LISTS: ReferenceEdit['lists'] = ['imagePullSecrets', 'secrets'];

type IssuerContext = Pick<Watched, 'client' | 'accounts' | 'template'> & {
  audiences: AudienceGuard;
  now(): number;
};

/**
 * The writes for one account. Each sequence may be cut short at any point and run again: the
 * Secret's name never varies, and the account is unmarked only after the Secret is gone.
 */
export class Issuer {
  readonly #context: IssuerContext;
  readonly #store: Store;
  readonly #annotation: string;
  readonly #empty: WantedSecret;
  #account: ServiceAccount;

  constructor(context: IssuerContext, store: Store, account: ServiceAccount) {
    [this.#context, this.#store, this.#account] = [context, store, account];
    this.#annotation = issuanceKey(context.template.identity);
    this.#empty = secretOf(context.template, account);
  }

  get #mark(): string | undefined {
    return this.#account.metadata.annotations?.[this.#annotation];
  }

  get #issuance() {
    return issuanceOn(this.#account, this.#annotation);
  }

  /**
   * A token that works stays in the Secret until its successor is in hand. Returns the Secret's
   * UID. `marksFirst` is for where nothing but the account's mark would lead to the Secret again.
   */
  async issue(marksFirst: boolean): Promise<string> {
    const { client, template, audiences, now } = this.#context;
    const fresh = this.#mark === undefined;
    if (fresh && marksFirst) await this.#edit([], printIssuance(template.identity));
    const uid = await this.#ensureSecret(fresh);
    const requestedAt = now();
    const { audience, expirationSeconds } = template.identity.spec;
    const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: this.#empty.ref.name, uid };
    const spec = { expirationSeconds, boundObjectRef };
    const token = await audiences.request(client, this.#account.metadata, audience, spec);
    await this.#store.fill(secretOf(template, this.#account, token), uid);
    const uids = { accountUid: this.#account.metadata.uid ?? '', secretUid: uid };
    const issuance = issuanceFor(template, uids, token, requestedAt, Math.random());
    await this.#edit(BOTH_LISTS, printIssuance(template.identity, issuance));
    return uid;
  }

  attach(): Promise<void> {
    return this.#edit(BOTH_LISTS, this.#mark);
  }

  /** The UID of the Secret that the record names, if that is still there. */
  async check(): Promise<string | undefined> {
    const known = this.#issuance?.secretUid;
    const occupant = await this.#store.inspect(this.#empty, known);
    return 'uid' in occupant && occupant.uid === known ? known : undefined;
  }

  async remove(): Promise<undefined> {
    const issued = this.#issuance;
    const occupant = await this.#store.inspect(this.#empty, issued?.secretUid);
    if ('uid' in occupant) await this.#store.remove(this.#empty, occupant.uid);
    else if (this.#mark === undefined) return;
    // If the name is someone else's and we never issued under it, a reference to it is theirs too.
    await this.#edit(issued || 'uid' in occupant ? BOTH_LISTS : [], undefined);
  }

  async #ensureSecret(expectNone: boolean): Promise<string> {
    if (expectNone) {
      try {
        return await this.#store.create(this.#empty);
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
    const occupant = await this.#store.inspect(this.#empty, this.#issuance?.secretUid);
    const subject = secretSubject(this.#empty.ref);
    if (occupant.state === 'foreign')
      throw new ProblemError({ subject, reason: 'Conflict', message: occupant.why });
    if (occupant.state === 'ours' && occupant.uid) return occupant.uid;
    if (occupant.state === 'spent') {
      // Its token may still work, so it goes only when its successor would be accepted.
      if (this.#issuance) await this.#store.tryCreate(this.#empty);
      await this.#store.remove(this.#empty, occupant.uid);
    }
    return await this.#store.create(this.#empty);
  }

  async #edit(lists: ReferenceEdit['lists'], value: string | undefined): Promise<void> {
    const { client, accounts } = this.#context;
    const edit = { secretName: this.#empty.ref.name, lists, annotation: this.#annotation, value };
    await editAccount(client, accounts, this.#account, edit);
    const latest = accounts.get(this.#account.metadata);
    if (latest && latest.metadata.uid === this.#account.metadata.uid) this.#account = latest;
  }
}
