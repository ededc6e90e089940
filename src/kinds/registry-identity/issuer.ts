import { issuanceKey, issuanceOn, printIssuance } from '../../api/issuance.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import { ProblemError, secretSubject } from '../../controller/problem.ts';
import {
  type Accounts,
  accountSubject,
  editAccount,
  type ReferenceEdit,
} from '../../delivery/accounts.ts';
import type { WantedSecret } from '../../delivery/owned-secret.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import type { ServiceAccount } from '../../kube/resources.ts';
import { requestToken } from '../../kube/tokens.ts';
import { AUDIENCE_REFUSAL } from '../../rbac/token-policy.ts';
import type { AudienceGuard } from '../../sources/audience.ts';
import { issuanceFor, secretOf, type Template } from './credential.ts';
import type { Store } from './stores.ts';

const BOTH_LISTS: ReferenceEdit['lists'] = ['imagePullSecrets', 'secrets'];

export interface IssuerContext {
  client: Client;
  accounts: Accounts;
  template: Template;
  audiences: AudienceGuard;
  now(): number;
}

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

  /**
   * A token that works stays in the Secret until its successor is in hand. Returns the Secret's
   * UID. `marksFirst` is for where nothing but the account's mark would lead to the Secret again.
   */
  async issue(marksFirst: boolean): Promise<string> {
    const { template, now } = this.#context;
    const fresh = this.#mark === undefined;
    if (fresh && marksFirst) await this.#edit([], printIssuance(template.identity));
    const uid = await this.#ensureSecret(fresh);
    const requestedAt = now();
    const token = await this.#token(uid);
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
    const known = issuanceOn(this.#account, this.#annotation)?.secretUid;
    const occupant = await this.#store.inspect(this.#empty, known);
    return 'uid' in occupant && occupant.uid === known ? known : undefined;
  }

  async remove(): Promise<undefined> {
    const issued = issuanceOn(this.#account, this.#annotation);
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
    const occupant = await this.#store.inspect(
      this.#empty,
      issuanceOn(this.#account, this.#annotation)?.secretUid,
    );
    if (occupant.state === 'foreign')
      throw new ProblemError({
        subject: secretSubject(this.#empty.ref),
        reason: 'Conflict',
        message: occupant.why,
      });
    if (occupant.state === 'ours' && occupant.uid) return occupant.uid;
    if (occupant.state === 'spent') {
      // Its token may still work, so it goes only when its successor would be accepted.
      if (issuanceOn(this.#account, this.#annotation)) await this.#store.tryCreate(this.#empty);
      await this.#store.remove(this.#empty, occupant.uid);
    }
    return await this.#store.create(this.#empty);
  }

  async #token(uid: string): Promise<Sensitive<string>> {
    const { client, template, audiences } = this.#context;
    const { audience, expirationSeconds } = template.identity.spec;
    const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: this.#empty.ref.name, uid };
    try {
      const token = await requestToken(client, this.#account.metadata, {
        audiences: [audience],
        expirationSeconds,
        boundObjectRef,
      });
      await audiences.refuseIfAccepted(audience, token, this.#account.metadata);
      return token;
    } catch (error) {
      if (!hasStatus(error, 403) || !error.message.includes(AUDIENCE_REFUSAL)) throw error;
      throw new ProblemError({
        subject: accountSubject(this.#account),
        reason: 'AccessDenied',
        message: `the audience ${audience} has not been granted`,
      });
    }
  }

  async #edit(lists: ReferenceEdit['lists'], value: string | undefined): Promise<void> {
    const { client, accounts } = this.#context;
    const edit = { secretName: this.#empty.ref.name, lists, annotation: this.#annotation, value };
    await editAccount(client, accounts, this.#account, edit);
    const latest = accounts.get(this.#account.metadata);
    if (latest && latest.metadata.uid === this.#account.metadata.uid) this.#account = latest;
  }
}
