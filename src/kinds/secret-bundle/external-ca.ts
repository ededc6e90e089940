import { basename } from 'node:path';
import { ownerOf } from '../../api/marks.ts';
import type { Secret } from '../../kube/resources.ts';
import { type Finding, findingsOnExpiry } from './bundle.ts';
import { readCertificate, readPrivateKey } from './keys.ts';
import { markOf } from './marks.ts';
import { KUBEADM_PAIRS, type Suffix } from './names.ts';
import type { SecretBundle } from './schema.ts';

/** What each CA signs in a pki folder. Without the CA's key, kubeadm cannot make them again. */
const LEAVES: Record<Suffix, string[]> = {
  ca: ['apiserver', 'apiserver-kubelet-client'],
  etcd: ['apiserver-etcd-client', 'etcd/server', 'etcd/peer', 'etcd/healthcheck-client'],
  proxy: ['front-proxy-client'],
  sa: [],
};

type Files = Map<string, string>;

/** By their keys in the CA's Secret, the paths of its leaves' files. */
export function leafFiles(suffix: Suffix): [key: string, path: string][] {
  const paths = LEAVES[suffix].flatMap((leaf) => [`${leaf}.crt`, `${leaf}.key`]);
  return paths.map((path) => [basename(path), path]);
}

/** In a folder with no leaves, this file tells a key that is kept elsewhere from a lost one. */
export const noteFile = (suffix: Suffix) => `${KUBEADM_PAIRS[suffix][1]}.external`;

export function isExternalInFolder(files: Files, suffix: Suffix): boolean {
  if (suffix === 'sa' || files.has(KUBEADM_PAIRS[suffix][1])) return false;
  // The other leaves of an external etcd are on its own hosts.
  const needed = suffix === 'etcd' ? LEAVES.etcd.slice(0, 1) : LEAVES[suffix];
  return files.has(noteFile(suffix)) || needed.every((leaf) => files.has(`${leaf}.crt`));
}

/** Whether this Secret may lack its key: only if nothing shows that Keyward has ever held it. */
export function mayLackKey(
  object: SecretBundle,
  secret: Secret | undefined,
  suffix: Suffix,
): boolean {
  if (!secret || suffix === 'sa') return false;
  const lists = (mark: string | undefined) => !!mark?.split(',').includes(suffix);
  if (lists(markOf(object, 'external'))) return true;
  const recorded = markOf(object, 'fingerprint');
  if (recorded !== undefined && recorded !== object.spec.regenerate) return false;
  return !ownerOf(secret, 'bundle') || lists(markOf(secret, 'external'));
}

export function checkLeaves(files: Files, suffix: Suffix, now: number): Finding[] {
  const [caPath] = KUBEADM_PAIRS[suffix];
  const ca = readCertificate(files.get(caPath) ?? '');
  if (!ca) return [];
  const present = LEAVES[suffix].filter((leaf) => files.has(`${leaf}.crt`));
  return present.flatMap((leaf): Finding | Finding[] => {
    const [field, keyField] = [`${leaf}.crt`, `${leaf}.key`];
    const certificate = readCertificate(files.get(field) ?? '');
    const key = readPrivateKey(files.get(keyField) ?? '');
    if (!certificate?.verify(ca.publicKey)) return { field, message: `is not signed by ${caPath}` };
    if (!files.has(keyField)) return { field: keyField, message: 'is missing' };
    if (!key || !certificate.checkPrivateKey(key))
      return { field: keyField, message: `does not match ${field}` };
    return findingsOnExpiry(field, certificate, now);
  });
}
