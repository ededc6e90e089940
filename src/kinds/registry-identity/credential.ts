import { TOKEN_USER } from '../../api/audience.ts';
import {
  ACCOUNT_NAME,
  ACCOUNT_UID,
  type Issuance,
  identitySecretName,
} from '../../api/issuance.ts';
import { REGISTRY_IDENTITIES } from '../../api/kinds.ts';
import { shortDigest } from '../../base/digest.ts';
import { attempt } from '../../base/errors.ts';
import { isObject, sameJson } from '../../base/json.ts';
import { unverifiedClaims } from '../../base/jwt.ts';
import { type KubeObject, ownerName, ownerReference } from '../../base/resource.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import { renewalDelay, SECOND, timestamp } from '../../base/time.ts';
import type { WantedSecret } from '../../delivery/owned-secret.ts';
import { SERVICE_ACCOUNTS, type Secret } from '../../kube/resources.ts';
import { authFileOf, PULL_SECRET_TYPES } from '../../registry/auth-file.ts';
import type { RegistryIdentity } from './schema.ts';

/** What goes into every Secret of an identity. */
export interface Template {
  identity: RegistryIdentity;
  hosts: string[];
  digest: string;
}

export function templateFor(identity: RegistryIdentity, given: string[]): Template {
  const hosts = [...new Set(given)].toSorted();
  const { audience, format, expirationSeconds } = identity.spec;
  const digest = shortDigest(JSON.stringify([hosts, audience, format, expirationSeconds]));
  return { identity, hosts, digest };
}

/**
 * An account's Secret. Without a token it has no entries: a token can be bound only to a Secret
 * that exists.
 */
export function secretOf(
  { identity, hosts }: Template,
  { metadata }: KubeObject,
  token?: Sensitive<string>,
): WantedSecret {
  const { format } = identity.spec;
  const entry = token && {
    username: TOKEN_USER,
    password: token.reveal(),
    auth: encodeBase64(`${TOKEN_USER}:${token.reveal()}`),
  };
  const auths = Object.fromEntries(entry ? hosts.map((host) => [host, entry]) : []);
  return {
    ref: {
      namespace: metadata.namespace,
      name: identitySecretName(metadata.name, identity.metadata.name),
    },
    owner: { role: 'identity', name: ownerName(REGISTRY_IDENTITIES, identity) },
    type: PULL_SECRET_TYPES[format],
    data: new Sensitive({
      [`.${format}`]: encodeBase64(JSON.stringify(format === 'dockercfg' ? auths : { auths })),
    }),
    annotations: { [ACCOUNT_NAME]: metadata.name, [ACCOUNT_UID]: metadata.uid ?? '' },
    ownerReferences: [ownerReference(SERVICE_ACCOUNTS, metadata)],
  };
}

/**
 * Whether a Secret that can be read holds just what was issued: one token, bound to it, under every
 * host.
 */
export function isIntact(template: Template, account: KubeObject, secret: Secret): boolean {
  const file = attempt(() => authFileOf(secret.data));
  const [entry] = file?.entries.reveal().values() ?? [];
  if (!isObject(entry) || typeof entry.password !== 'string') return false;
  const claims = unverifiedClaims(entry.password)?.['kubernetes.io'];
  const bound =
    isObject(claims) && isObject(claims.secret) && claims.secret.uid === secret.metadata.uid;
  return (
    bound &&
    sameJson(secret.data, secretOf(template, account, new Sensitive(entry.password)).data.reveal())
  );
}

/**
 * The lifetime is the one that the server granted, counted from now on our own clock so that skew
 * cannot make a renewal late. `jitter` is a random fraction.
 */
export function issuanceFor(
  template: Template,
  uids: Pick<Issuance, 'accountUid' | 'secretUid'>,
  token: Sensitive<string>,
  now: number,
  jitter: number,
): Issuance {
  const { iat, exp } = unverifiedClaims(token.reveal()) ?? {};
  if (typeof iat !== 'number' || typeof exp !== 'number' || exp <= iat)
    throw new Error('the API server issued a token with no lifetime');
  const lifetime = (exp - iat) * SECOND;
  return {
    ...uids,
    expires: timestamp(now + lifetime),
    renewAt: timestamp(now + renewalDelay(lifetime, jitter)),
    digest: template.digest,
  };
}
