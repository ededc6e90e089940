import pLimit, { type LimitFunction } from 'p-limit';
import { EXCHANGED_TOKEN_SECONDS } from '../../api/audience.ts';
import { ACCOUNTS } from '../../api/names.ts';
import { unverifiedClaims } from '../../base/jwt.ts';
import { keyOf } from '../../base/resource.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import { timestamp } from '../../base/time.ts';
import { type Problem, ProblemError, problemOf } from '../../controller/problem.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import { isNotFound } from '../../kube/errors.ts';
import { EXPIRY_FIELD, printAuthFile } from '../../registry/auth-file.ts';
import { AudienceGuard, apiAudienceProblem } from '../../sources/audience.ts';
import { ExchangeError } from './failure.ts';
import type { AwsKeys } from './keys.ts';
import { identityOf, registryHostOf } from './names.ts';
import { providerFor } from './providers/choose.ts';
import { send } from './providers/http.ts';
import type { Caller, TimedLogin } from './providers/provider.ts';
import { believedExpiry, renewalTime } from './schedule.ts';
import type { RegistryToken } from './schema.ts';
import { type Inputs, sealToken, type Token } from './token.ts';

const AUDIENCE_FIELD = 'spec.identity.audience';

/** All that one exchange depends on. */
export interface Order {
  object: RegistryToken;
  inputs: Inputs;
  keys?: Sensitive<AwsKeys>;
}

/** With the same hosts. ECR is said to allow 20 calls a second. */
const EXCHANGES_AT_ONCE = 8;

/** Decides whether a credential may go where a spec says, and takes it there. */
export class Exchanger {
  readonly #cluster: Cluster;
  readonly #audiences: AudienceGuard;
  /** One for each set of hosts, so that a provider that hangs holds up no other. */
  readonly #limits = new Map<string, LimitFunction>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#audiences = new AudienceGuard(cluster.client, AUDIENCE_FIELD);
  }

  /** Why no exchange may be made for this spec. */
  async objection(object: RegistryToken): Promise<Problem | undefined> {
    const { invalid, foreignHosts } = providerFor(object.spec);
    if (invalid) return { subject: 'spec', reason: 'InvalidSpec', message: invalid };

    const barred = foreignHosts.find((host) => !this.#cluster.settings.allowsTokenHost(host));
    if (barred) {
      const message = `it is not one of the provider's own hosts; to allow it, give the controller --token-host ${barred} (in the chart, controller.tokenHosts)`;
      return { subject: `host/${barred}`, reason: 'NotAllowed', message };
    }

    const identity = identityOf(object);
    if (!identity) return undefined;
    if (keyOf(identity.account) === `${this.#cluster.install.namespace}/${ACCOUNTS.controller}`) {
      const message = "the controller's own identity is never exchanged; make an account for this";
      return { subject: 'spec.identity.serviceAccount', reason: 'NotAllowed', message };
    }
    const unsafe = await this.#audiences.isKnownApiAudience(identity.audience);
    return unsafe ? apiAudienceProblem(identity.audience, AUDIENCE_FIELD) : undefined;
  }

  async fetch(order: Order, signal: AbortSignal): Promise<Token> {
    const { object, keys } = order;
    const provider = providerFor(object.spec);
    let presented: Sensitive<string> | undefined;
    const caller: Caller = {
      name: keyOf(object.metadata),
      identityToken: async () => (presented = await this.#identityToken(object)),
      keys,
      send: (call) => send(call, this.#cluster.settings.proxies, signal),
      now: () => this.#cluster.now(),
    };
    const hosts = provider.endpoints.join();
    const limit = this.#limits.get(hosts) ?? pLimit(EXCHANGES_AT_ONCE);
    this.#limits.set(hosts, limit);
    try {
      const logins = await limit(() => {
        signal.throwIfAborted();
        return provider.fetch(caller);
      });
      return await this.#tokenOf(order, logins);
    } catch (error) {
      if (error instanceof ExchangeError && presented) error.message += remedy(error, presented);
      throw error;
    } finally {
      if (limit.activeCount + limit.pendingCount === 0 && this.#limits.get(hosts) === limit)
        this.#limits.delete(hosts);
    }
  }

  async #identityToken(object: RegistryToken): Promise<Sensitive<string>> {
    const identity = identityOf(object);
    if (!identity) throw new Error('the CRD let through a spec with no identity');
    const { account, audience } = identity;
    const [client, subject] = [this.#cluster.clientFor(object), `serviceaccount/${keyOf(account)}`];
    try {
      const spec = { expirationSeconds: EXCHANGED_TOKEN_SECONDS };
      return await this.#audiences.request(client, account, audience, spec);
    } catch (error) {
      if (!isNotFound(error))
        throw new ProblemError(problemOf(subject, 'request its token', error));
      const message = 'it does not exist';
      throw new ProblemError({ subject, reason: 'ExchangeFailed', message, stalled: false });
    }
  }

  async #tokenOf({ object, inputs }: Order, logins: Map<string, TimedLogin>): Promise<Token> {
    const now = this.#cluster.now();
    const entries = new Map<string, object>();
    const expiries: (number | undefined)[] = [];
    for (const registry of object.spec.registries) {
      const login = logins.get(registryHostOf(registry));
      if (!login) throw new Error('a provider gave no login for one of its hosts');
      const expiry = believedExpiry(login.expiresAt, now);
      const auth = encodeBase64(`${login.username}:${login.password.reveal()}`);
      entries.set(registry, { auth, [EXPIRY_FIELD]: expiry && timestamp(expiry) });
      expiries.push(expiry);
    }
    const known = expiries.filter((expiry) => expiry !== undefined);
    const issue = {
      ...inputs,
      expiresAt: known.length > 0 ? timestamp(Math.min(...known)) : undefined,
      renewAt: timestamp(renewalTime(expiries, now, Math.random())),
      notPullOnly: logins.values().some((login) => login.notPullOnly) || undefined,
    };
    return sealToken(await this.#cluster.key(), object, issue, printAuthFile(entries));
  }
}

function remedy({ kind }: ExchangeError, token: Sensitive<string>): string {
  const { iss, sub, aud } = unverifiedClaims(token.reveal()) ?? {};
  if (kind === 'unverified') return `. It must be able to reach the issuer ${String(iss)}`;
  if (kind !== 'untrusted') return '';
  return `. It must trust the issuer ${String(iss)}, the subject ${String(sub)} and the audience ${String(aud)}`;
}
