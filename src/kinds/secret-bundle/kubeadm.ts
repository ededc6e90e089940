import { createPublicKey } from 'node:crypto';
import { Sensitive } from '../../base/sensitive.ts';
import { MINUTE } from '../../base/time.ts';
import { type Bundle, Inspection } from './bundle.ts';
import { leafFiles } from './external-ca.ts';
import { generateKey, privateKeyPem, publicKeyDer, readPublicKeys, whyEncrypted } from './keys.ts';
import { KUBEADM_PAIRS, SUFFIXES, type Suffix } from './names.ts';
import { newPair } from './new-pair.ts';

/** The content of a pki folder, by path. */
export type PkiFiles = Sensitive<Map<string, string>>;

const COMMON_NAMES = { ca: 'kubernetes', etcd: 'etcd-ca', proxy: 'front-proxy-ca' };

/** Pairs as kubeadm makes them. */
export async function generateKubeadm(suffixes: Suffix[], now: number): Promise<PkiFiles> {
  const pairs = suffixes.map(async (suffix): Promise<[string, string][]> => {
    const [publicPath, keyPath] = KUBEADM_PAIRS[suffix];
    const { crt, key } =
      suffix === 'sa' ? await accountPair() : await authority(COMMON_NAMES[suffix], now);
    return [
      [publicPath, crt],
      [keyPath, key],
    ];
  });
  return new Sensitive(new Map((await Promise.all(pairs)).flat()));
}

function authority(name: string, now: number) {
  return newPair('rsa2048', {
    subject: { CN: name },
    dnsName: name,
    notBefore: now - 5 * MINUTE,
    days: 3650,
    ca: true,
    usages: ['digitalSignature', 'keyEncipherment', 'keyCertSign'],
  });
}

async function accountPair() {
  const key = await generateKey('rsa2048');
  return {
    crt: createPublicKey(key).export({ format: 'pem', type: 'spki' }).toString(),
    key: privateKeyPem(key),
  };
}

/** Checks these pairs of a pki folder. */
export function readKubeadm(
  pki: PkiFiles,
  now: number,
  mayLackKey: (suffix: Suffix) => boolean,
  suffixes = SUFFIXES,
): Bundle {
  const files = pki.reveal();
  const inspection = new Inspection(now);
  for (const suffix of suffixes) {
    const [publicPath, keyPath] = KUBEADM_PAIRS[suffix];
    const pem = (path: string) => files.get(path);
    const key =
      suffix === 'sa'
        ? inspection.signingKey(suffix, keyPath, pem(keyPath))
        : inspection.authority(suffix, [publicPath, keyPath], pem, mayLackKey(suffix))?.key;
    if (key && key.asymmetricKeyType !== 'rsa' && key.asymmetricKeyType !== 'ec')
      inspection.fault(keyPath, 'is neither RSA nor ECDSA, which kubeadm needs');
    if (suffix !== 'sa') continue;
    // kubeadm lets this pass, and the API server then rejects every token that it signs.
    const published = files.get(publicPath);
    if (!published) inspection.fault(publicPath, 'is missing');
    else if (
      key &&
      !readPublicKeys(published).some((one) => publicKeyDer(one).equals(publicKeyDer(key)))
    )
      inspection.fault(
        publicPath,
        whyEncrypted(published) ?? `is not the public half of ${keyPath}`,
      );
  }
  return inspection.bundle(files);
}

/** The files that these Secrets hold. An empty value, which a TLS Secret may need, is no file. */
export function pkiFrom(dataOf: (suffix: Suffix) => Record<string, string> | undefined): PkiFiles {
  const files = new Map<string, string>();
  for (const suffix of SUFFIXES) {
    const data = dataOf(suffix) ?? {};
    for (const [key, path] of filesOfPair(suffix, !data['tls.key'])) {
      if (data[key]) files.set(path, Buffer.from(data[key], 'base64').toString());
    }
  }
  return new Sensitive(files);
}

/** By their keys in its Secret, the files of one pair. An external CA's leaves go with it. */
export function filesOfPair(suffix: Suffix, external: boolean): [key: string, path: string][] {
  const [publicPath, keyPath] = KUBEADM_PAIRS[suffix];
  return [['tls.crt', publicPath], ['tls.key', keyPath], ...(external ? leafFiles(suffix) : [])];
}
