import type { SecretBundle } from './schema.ts';

export const CLUSTER_LABEL = 'cluster.x-k8s.io/cluster-name';

/**
 * The Secrets of a Kubeadm bundle, by suffix, and the files of a pki folder that their two keys
 * hold.
 */
export const KUBEADM_PAIRS = {
  ca: ['ca.crt', 'ca.key'],
  etcd: ['etcd/ca.crt', 'etcd/ca.key'],
  proxy: ['front-proxy-ca.crt', 'front-proxy-ca.key'],
  sa: ['sa.pub', 'sa.key'],
} as const;

export type Suffix = keyof typeof KUBEADM_PAIRS;
export const SUFFIXES = Object.keys(KUBEADM_PAIRS) as Suffix[];

export const clusterNameOf = ({ metadata, spec }: SecretBundle) =>
  spec.clusterName ?? metadata.name;

/** The name under which Cluster API looks for one of a cluster's Secrets. */
export const clusterSecretName = (object: SecretBundle, suffix: Suffix | 'talos' | 'talosconfig') =>
  `${clusterNameOf(object)}-${suffix}`;

export const bootstrapSecretName = (name: string) => `${name}-bootstrap-data`;

/** The Secrets that are the bundle itself: nothing can bring them back. */
export function bundleSecretNames(object: SecretBundle): string[] {
  if (object.spec.profile === 'Custom') return [object.metadata.name];
  if (object.spec.profile === 'Talos') return [clusterSecretName(object, 'talos')];
  return SUFFIXES.map((suffix) => clusterSecretName(object, suffix));
}

/** The Secrets that are made from it. */
export function derivedSecretNames(object: SecretBundle): string[] {
  const own =
    object.spec.profile === 'Talos'
      ? [clusterSecretName(object, 'ca'), clusterSecretName(object, 'talosconfig')]
      : [];
  return [
    ...own,
    ...(object.spec.bootstrapData ?? []).map(({ name }) => bootstrapSecretName(name)),
  ];
}

export const allSecretNames = (object: SecretBundle) =>
  bundleSecretNames(object).concat(derivedSecretNames(object));
