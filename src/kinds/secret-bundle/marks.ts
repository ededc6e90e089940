import { SECRET_BUNDLES } from '../../api/kinds.ts';
import { ownerOf } from '../../api/marks.ts';
import { ANNOTATIONS, GROUP } from '../../api/names.ts';
import { type KubeObject, type OwnerReference, ownerName } from '../../base/resource.ts';
import type { Sensitive } from '../../base/sensitive.ts';
import { secretFor } from '../../delivery/owned-secret.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { CLUSTER_LABEL, clusterNameOf } from './names.ts';
import { MOVE_LABEL, type SecretBundle } from './schema.ts';

export const MARKS = {
  /** On the SecretBundle, and on the Secrets made from the bundle. */
  fingerprint: `${GROUP}/fingerprint`,
  /**
   * On the SecretBundle, from before the first Secret is created until the fingerprint takes its
   * place.
   */
  generating: `${GROUP}/generating`,
  /** For Custom, on both: the keys generated so far, with their sizes. */
  generated: `${GROUP}/generated`,
  /** On both: the CAs that came without a key, separated by commas. */
  external: `${GROUP}/external-ca`,
  rotating: ANNOTATIONS.rotating,
  ownerUid: ANNOTATIONS.ownerUid,
};

export const markOf = (object: KubeObject | undefined, mark: keyof typeof MARKS) =>
  object?.metadata.annotations?.[MARKS[mark]];

export const isOurs = (secret: Secret, object: SecretBundle) =>
  ownerOf(secret, 'bundle') === ownerName(SECRET_BUNDLES, object);

export interface Draft {
  name: string;
  type?: string;
  data: Sensitive<Record<string, string>>;
  annotations?: Record<string, string>;
  /** Left out, that of the spec. */
  ownerRef?: OwnerReference;
  /** The owners to write, if `ownerRef` no longer names what it did. */
  owners?: OwnerReference[];
}

/**
 * Creates a Secret of a bundle and never overwrites one. Whoever loses the race gets the winner's.
 */
export async function createOnce(
  client: Client,
  object: SecretBundle,
  draft: Draft,
): Promise<Secret> {
  const { name, type = 'Opaque', data, annotations, ownerRef = object.spec.ownerRef } = draft;
  const ref = { namespace: object.metadata.namespace, name };
  const secret = secretFor({
    ref,
    owner: { role: 'bundle', name: ownerName(SECRET_BUNDLES, object) },
    type,
    data,
    labels: { [CLUSTER_LABEL]: clusterNameOf(object), [MOVE_LABEL]: '' },
    annotations: { ...annotations, ...(ownerRef && { [MARKS.ownerUid]: ownerRef.uid }) },
    ownerReferences: draft.owners ?? (ownerRef && [ownerRef]),
  });
  try {
    return await client.createByName(SECRETS, secret);
  } catch (error) {
    // A loser may also be turned away by the policy that protects bundles, which is asked before
    // the version is.
    const winner = hasStatus(error, 403, 409, 422) && (await client.get(SECRETS, ref));
    if (!winner) throw error;
    return winner;
  }
}
