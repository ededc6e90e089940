import {
  createPrivateKey,
  createPublicKey,
  generateKeyPair,
  hash,
  type KeyObject,
  X509Certificate,
} from 'node:crypto';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { attempt } from '../../base/errors.ts';
import { timestamp } from '../../base/time.ts';
import type { PublicKeyInfo } from './schema.ts';

/** Talos's own label for an Ed25519 key. The content is PKCS#8. */
const TALOS_LABEL = 'ED25519 PRIVATE KEY';

export type KeyKind = 'p256' | 'ed25519' | 'rsa2048' | 'rsa4096';

const generate = promisify(generateKeyPair);
const oneAtATime = pLimit(1);

/**
 * RSA keys are made one at a time: each holds a thread for a second, and sealing and file access
 * need those threads too.
 */
export async function generateKey(kind: KeyKind): Promise<KeyObject> {
  if (kind === 'ed25519') return (await generate('ed25519')).privateKey;
  if (kind === 'p256') return (await generate('ec', { namedCurve: 'P-256' })).privateKey;
  const modulusLength = kind === 'rsa2048' ? 2048 : 4096;
  return (await oneAtATime(() => generate('rsa', { modulusLength }))).privateKey;
}

/** In the encoding and with the label that talosctl and kubeadm write. */
export function privateKeyPem(key: KeyObject): string {
  const type =
    key.asymmetricKeyType === 'rsa' ? 'pkcs1' : key.asymmetricKeyType === 'ec' ? 'sec1' : 'pkcs8';
  const pem = key.export({ format: 'pem', type }).toString();
  return key.asymmetricKeyType === 'ed25519' ? pem.replaceAll('PRIVATE KEY', TALOS_LABEL) : pem;
}

export const readPrivateKey = (pem: string) =>
  attempt(() => createPrivateKey(pem.replaceAll(TALOS_LABEL, 'PRIVATE KEY')));

export const isSopsEncrypted = (text: string) => text.includes('ENC[AES256_GCM,');

/** The real cause, if a file that does not parse is only encrypted. */
export function whyEncrypted(text: string): string | undefined {
  if (isSopsEncrypted(text)) return 'is encrypted with SOPS; decrypt it first';
  if (/BEGIN ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED/.test(text))
    return 'is encrypted with a passphrase; decrypt it first';
  return undefined;
}

export function readCertificate(pem: string): X509Certificate | undefined {
  const certificate = attempt(() => new X509Certificate(pem));
  // A damaged public key parses, and throws only when it is first used.
  return attempt(() => certificate?.publicKey) && certificate;
}

/** Every public key in a file: `sa.pub` may list several during a rotation. */
export function readPublicKeys(pem: string): KeyObject[] {
  const blocks =
    pem.match(/-----BEGIN (RSA )?PUBLIC KEY-----[^-]+-----END (RSA )?PUBLIC KEY-----/g) ?? [];
  return blocks.flatMap((block) => attempt(() => createPublicKey(block)) ?? []);
}

export const publicKeyDer = (key: KeyObject) =>
  (key.type === 'public' ? key : createPublicKey(key)).export({ format: 'der', type: 'spki' });

export const sha256 = (content: string | Buffer) => `sha256:${hash('sha256', content)}`;

export function describeKey(name: string, source: KeyObject | X509Certificate): PublicKeyInfo {
  if (!(source instanceof X509Certificate))
    return { name, fingerprint: sha256(publicKeyDer(source)) };
  return {
    name,
    fingerprint: sha256(publicKeyDer(source.publicKey)),
    expires: timestamp(source.validToDate.getTime()),
  };
}
