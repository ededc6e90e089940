import { shortDigest, shortened } from '../base/digest.ts';
import { isObject, parseJson } from '../base/json.ts';
import { type KubeObject, keyOf } from '../base/resource.ts';
import { GROUP } from './names.ts';

/** On an identity's Secret: the account that it is for. */
export const ACCOUNT_NAME = 'kubernetes.io/service-account.name';
export const ACCOUNT_UID = 'kubernetes.io/service-account.uid';

/**
 * What the controller knows of a Secret that it may be unable to read. It is kept on the account
 * and holds no secret.
 */
export interface Issuance {
  /**
   * A restore, or `kubectl replace --force`, carries the annotation to a new account, for which it
   * does not hold.
   */
  accountUid: string;
  secretUid: string;
  expires: string;
  renewAt: string;
  /** A digest of the hosts, the audience, the format and the lifetime asked for. */
  digest: string;
}

export const identitySecretName = (account: string, identity: string) =>
  shortened(`${account}-${identity}`, 253);

/** The annotation for one identity. If it is set before the Secret exists, it names only that. */
export const issuanceKey = (identity: KubeObject) =>
  `${GROUP}/identity-${shortDigest(keyOf(identity.metadata))}`;

export function printIssuance(identity: KubeObject, issuance?: Issuance): string {
  return JSON.stringify({ identity: keyOf(identity.metadata), ...issuance });
}

export function issuanceOn({ metadata }: KubeObject, annotation: string): Issuance | undefined {
  const value = parseJson(metadata.annotations?.[annotation] ?? '');
  const accountUid = metadata.uid ?? '';
  if (!isObject(value) || value.accountUid !== accountUid) return undefined;
  const { secretUid, expires, renewAt, digest } = value;
  if (
    typeof secretUid !== 'string' ||
    typeof digest !== 'string' ||
    typeof expires !== 'string' ||
    typeof renewAt !== 'string'
  )
    return undefined;
  return Date.parse(renewAt) <= Date.parse(expires)
    ? { accountUid, secretUid, expires, renewAt, digest }
    : undefined;
}
