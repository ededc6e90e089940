import { AUDIENCE_REFUSAL, isUsualApiAudience } from '../api/audience.ts';
import { unverifiedClaims } from '../base/jwt.ts';
import { keyOf, type Ref } from '../base/resource.ts';
import type { Sensitive } from '../base/sensitive.ts';
import { type Problem, ProblemError } from '../controller/problem.ts';
import { Client } from '../kube/client.ts';
import { bearer, refreshing } from '../kube/config.ts';
import { hasStatus } from '../kube/errors.ts';
import { SERVICE_ACCOUNTS } from '../kube/resources.ts';
import { requestToken, type TokenSpec } from '../kube/tokens.ts';

export function apiAudienceProblem(audience: string, subject = 'spec.audience'): Problem {
  return {
    subject,
    reason: 'NotAllowed',
    message: `the API server accepts ${audience}, so its tokens would be cluster credentials`,
  };
}

/**
 * Makes sure that no token which the API server accepts is ever stored or sent, whatever this server's
 * audiences are.
 */
export class AudienceGuard {
  readonly #client: Client;
  readonly #field: string | undefined;
  readonly #checks = new Map<string, Promise<boolean>>();
  readonly #accepted = new Set<string>();

  /** `field` is where the kind's spec has the audience. */
  constructor(client: Client, field?: string) {
    this.#client = client;
    this.#field = field;
  }

  /** What can be told without asking for a token: the controller's own is for the API server. */
  async isKnownApiAudience(audience: string): Promise<boolean> {
    const { authorization } = await this.#client.config.credentials.current();
    const own = unverifiedClaims(authorization?.reveal().replace(/^Bearer /, '') ?? '')?.aud;
    return (
      isUsualApiAudience(audience) ||
      [own].flat().includes(audience) ||
      this.#accepted.has(audience)
    );
  }

  /** An account's token for this audience alone. `client` acts for the object. */
  async request(
    client: Client,
    account: Ref,
    audience: string,
    spec: Omit<TokenSpec, 'audiences'>,
  ): Promise<Sensitive<string>> {
    try {
      const token = await requestToken(client, account, { audiences: [audience], ...spec });
      await this.#refuseIfAccepted(audience, token, account);
      return token;
    } catch (error) {
      if (!hasStatus(error, 403) || !error.message.includes(AUDIENCE_REFUSAL)) throw error;
      const subject = `serviceaccount/${keyOf(account)}`;
      const message = `the audience ${audience} has not been granted for it`;
      throw new ProblemError({ subject, reason: 'AccessDenied', message });
    }
  }

  /** The API server is shown the first token for each audience, and must not accept it. */
  async #refuseIfAccepted(audience: string, token: Sensitive<string>, account: Ref): Promise<void> {
    const check = this.#checks.get(audience) ?? this.#isAccepted(token, account);
    this.#checks.set(audience, check);
    check.catch(() => this.#checks.delete(audience));
    if (!(await check)) return;
    this.#accepted.add(audience);
    throw new ProblemError(apiAudienceProblem(audience, this.#field));
  }

  async #isAccepted(token: Sensitive<string>, account: Ref): Promise<boolean> {
    const credentials = refreshing(() =>
      Promise.resolve({ authorization: bearer(token.reveal()) }),
    );
    using holder = Client.connect({ ...this.#client.config, credentials, impersonate: undefined });
    try {
      await holder.get(SERVICE_ACCOUNTS, account);
      return true;
    } catch (error) {
      if (!hasStatus(error, 401, 403)) throw error;
      return error.status === 403;
    }
  }
}
