import { userOf } from '../api/install.ts';
import { ACCOUNTS, CONTROLLER_KEY_SECRET } from '../api/names.ts';
import { shortDigest } from '../base/digest.ts';
import { type KubeObject, type OwnerReference, ownerReference } from '../base/resource.ts';
import { Sensitive } from '../base/sensitive.ts';
import { encodeBase64 } from '../base/text.ts';
import type { Runtime } from '../controller/runtime.ts';
import { classify } from '../kube/errors.ts';
import { SECRETS, SERVICE_ACCOUNTS } from '../kube/resources.ts';
import { whoAmI } from '../kube/reviews.ts';
import { KeyPair, type Peer } from '../node-link/sealing.ts';
import { applySecret, planSecret, type WantedSecret } from './owned-secret.ts';

const KEY_FIELD = 'key.pem';

/** Describes a Secret of the install itself, given its name, role and data. */
export type OwnSecret = (
  name: string,
  role: 'aggregate' | 'controller-key',
  data: WantedSecret['data'],
) => WantedSecret;

/**
 * These Secrets are owned by the controller's ServiceAccount, so that any way of uninstalling takes
 * them along.
 */
export async function ownSecrets({ client, install }: Runtime): Promise<OwnSecret> {
  const { username, uid } = await whoAmI(client).catch((error: unknown) => {
    if (classify(error).cause === 'denied') return { username: undefined, uid: undefined };
    throw error;
  });
  const isController = uid && username === userOf(install, ACCOUNTS.controller);
  const ownerReferences: OwnerReference[] | undefined = isController
    ? [ownerReference(SERVICE_ACCOUNTS, { name: ACCOUNTS.controller, uid })]
    : undefined;
  const { namespace } = install;
  return (name, role, data) => ({
    ref: { namespace, name },
    owner: { role, name: `ServiceAccount/${namespace}/${ACCOUNTS.controller}` },
    type: 'Opaque',
    data,
    ownerReferences,
  });
}

/** Making one takes a key exchange, and a RestartPolicy needs a digest for each workload. */
const ownPeers = new WeakMap<KeyPair, Peer | undefined>();

/**
 * A digest of secret content that may be stored in the open. With the UID in it, nobody can try
 * guesses through an object of their own.
 */
export function keyedDigest(
  key: KeyPair,
  { metadata: { uid = '' } }: KubeObject,
  content: Sensitive<string>,
): string {
  const peer = ownPeers.get(key) ?? key.peer(key.publicKey);
  ownPeers.set(key, peer);
  const digest = peer?.digest(content, { node: '', subject: uid });
  return `${shortDigest(key.publicKey, 4)}.${digest}`;
}

/** Whether two keyed digests show different content. Those made with different keys show nothing. */
export const digestsDiffer = (a: string, b: string) =>
  a !== b && a.split('.')[0] === b.split('.')[0];

/** Makes the key if there is none yet. */
export async function loadControllerKey(runtime: Runtime): Promise<KeyPair> {
  const { client, log } = runtime;
  const ownSecret = await ownSecrets(runtime);
  const { existing, key = KeyPair.generate() } = await storedControllerKey(runtime);
  const data = new Sensitive({ [KEY_FIELD]: encodeBase64(key.toPem().reveal()) });
  const change = planSecret(ownSecret(CONTROLLER_KEY_SECRET, 'controller-key', data), existing);
  if (change === 'foreign') {
    log.warn(
      { secret: CONTROLLER_KEY_SECRET },
      "the Secret is not Keyward's, so each restart will seal everything again",
    );
    return KeyPair.generate();
  }
  if (change) await applySecret(client, change);
  return key;
}

export async function storedControllerKey({ client, install }: Runtime) {
  const ref = { namespace: install.namespace, name: CONTROLLER_KEY_SECRET };
  const existing = await client.get(SECRETS, ref);
  const pem = Buffer.from(existing?.data?.[KEY_FIELD] ?? '', 'base64');
  return { existing, key: KeyPair.fromPem(pem) };
}
