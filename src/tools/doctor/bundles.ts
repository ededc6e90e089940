import { SECRET_BUNDLES } from '../../api/kinds.ts';
import { keyOf } from '../../base/resource.ts';
import { allSecretNames, bundleSecretNames } from '../../kinds/secret-bundle/names.ts';
import { MOVE_LABEL, type SecretBundle } from '../../kinds/secret-bundle/schema.ts';
import type { Client } from '../../kube/client.ts';
import { CRDS, SECRETS, type Secret } from '../../kube/resources.ts';
import type { Finding } from './finding.ts';
import type { Listed } from './objects.ts';

const CLUSTER_API_TYPE = 'cluster.x-k8s.io/secret';
const CLUSTER_API_CRD = { name: 'clusters.cluster.x-k8s.io' };

/** The Secrets of bundles that Cluster API would delete, or leave behind in a move. */
export async function bundlesAtRisk(client: Client, objects: Listed[]): Promise<Finding[]> {
  const bundles = objects
    .filter(({ resource }) => resource === SECRET_BUNDLES)
    .map(({ object }) => object as SecretBundle);
  const mayMove = bundles.length > 0 && !!(await client.get(CRDS, CLUSTER_API_CRD, true));
  const findings: Finding[] = [];
  for (const bundle of bundles) {
    const isKubeadm = bundle.spec.profile === 'Kubeadm';
    if (!isKubeadm && !mayMove) continue;
    const secrets: Secret[] = [];
    for (const name of allSecretNames(bundle)) {
      // Only the whole object shows the type.
      const metadataOnly = !isKubeadm || !bundleSecretNames(bundle).includes(name);
      const { namespace } = bundle.metadata;
      secrets.push(...(await client.list(SECRETS, { namespace, name, metadataOnly })));
    }
    findings.push(...takenOver(bundle, secrets), ...(mayMove ? leftBehind(bundle, secrets) : []));
  }
  return findings;
}

const namesOf = (secrets: Secret[]) => secrets.map(({ metadata }) => metadata.name);

function takenOver({ metadata }: SecretBundle, secrets: Secret[]): Finding[] {
  const names = namesOf(secrets.filter(({ type }) => type === CLUSTER_API_TYPE));
  if (names.length === 0) return [];
  const message = `SecretBundle ${keyOf(metadata)}: Cluster API takes over Secrets of type ${CLUSTER_API_TYPE} and deletes them with the control plane: ${names.join(', ')}`;
  const fix =
    'keyward bundle export, pause the Cluster, delete those Secrets, keyward bundle import; CHANGELOG.md has each command';
  return [{ check: 'bundle', advice: true, message, fix }];
}

function leftBehind({ metadata }: SecretBundle, secrets: Secret[]): Finding[] {
  const names = namesOf(secrets.filter((one) => one.metadata.labels?.[MOVE_LABEL] === undefined));
  if (names.length === 0) return [];
  const message = `SecretBundle ${keyOf(metadata)}: clusterctl move may leave behind ${names.join(', ')}`;
  const fix = `kubectl label secrets ${names.join(' ')} -n ${metadata.namespace} ${MOVE_LABEL}=`;
  return [{ check: 'bundle', advice: true, message, fix }];
}
