import type { SecretBundle } from './secret-bundle.ts';

export const CLUSTER_LABEL = 'cluster.x-k8s.io/cluster-name';

/** The Secrets of a Kubeadm bundle, by suffix, and the files of a pki folder that their two keys hold. */
export const KUBEADM_PAIRS = {
  ca: ['ca.crt', 'ca.key'],
  etcd: ['etcd/ca.crt', 'etcd/ca.key'],
  proxy: ['front-proxy-ca.crt', 'front-proxy-ca.key'],
  sa: ['sa.pub', 'sa.key'],
} as const;

export const clusterNameOf = ({ metadata, spec }: SecretBundle) => spec.clusterName ?? metadata.name;

export const bootstrapSecretName = (name: string) => `${name}-bootstrap-data`;

/** The Secrets that are the bundle itself: nothing can bring them back. */
export function bundleSecretNames(object: SecretBundle): string[] {
  if (object.spec.profile === 'Custom') return [object.metadata.name];
  return (object.spec.profile === 'Talos' ? ['talos'] : Object.keys(KUBEADM_PAIRS)).map(
    (suffix) => `${clusterNameOf(object)}-${suffix}`,
  );
}

/** The Secrets that are made from it. */
export function derivedSecretNames(object: SecretBundle): string[] {
  const own =
    object.spec.profile === 'Talos' ? ['ca', 'talosconfig'].map((suffix) => `${clusterNameOf(object)}-${suffix}`) : [];
  return [...own, ...(object.spec.bootstrapData ?? []).map(({ name }) => bootstrapSecretName(name))];
}
