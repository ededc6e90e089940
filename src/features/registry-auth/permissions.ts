import { ACCOUNTS } from '../../api/names.ts';
import type { Manifest } from '../../base/resource.ts';
import type { FeatureDeclaration, Settings } from '../../install/declaration.ts';
import { installLabels } from '../../install/labels.ts';
import { componentOf, deployment, verbatim } from '../../install/pod.ts';
import { RBAC_GROUP } from '../../install/roles.ts';
import { REPOSITORIES } from './gatekeeper.ts';

const account = ACCOUNTS.registryAuth;
const PORT = 8443;

/** For users to bind. */
export const IMAGE_ROLES = [
  userRole('keyward-image-puller', ['pull']),
  userRole('keyward-image-pusher', ['pull', 'push']),
];

export const registryAuthDeclaration: FeatureDeclaration = {
  name: 'registry-auth',
  kinds: [],
  grants: () => [
    {
      account,
      resource: { group: 'authentication.k8s.io', plural: 'tokenreviews' },
      verbs: ['create'],
      why: 'Check passwords',
    },
    {
      account,
      resource: { group: 'authorization.k8s.io', plural: 'subjectaccessreviews' },
      verbs: ['create'],
      why: 'Ask who may pull and push',
    },
  ],
  objects: (settings) => [...IMAGE_ROLES, ...tokenService(settings)],
};

function userRole(name: string, verbs: string[]): Manifest {
  const rules = [{ apiGroups: [REPOSITORIES.group], resources: [REPOSITORIES.plural], verbs }];
  return { apiVersion: `${RBAC_GROUP}/v1`, kind: 'ClusterRole', metadata: { name, labels: installLabels() }, rules };
}

function tokenService(settings: Settings): Manifest[] {
  const pairs = ['signing', 'tls'];
  const labels = installLabels(componentOf(account));
  const workload = deployment(settings, settings.replicas, {
    account,
    memory: '96Mi',
    args: [
      'registry-auth',
      `--listen=:${PORT}`,
      `--service=${verbatim(settings.registryService)}`,
      `--issuer=${verbatim(settings.registryIssuer)}`,
      `--audience=${verbatim(settings.registryAudience)}`,
      ...pairs.flatMap((pair) => [
        `--${pair}-cert=/etc/keyward/${pair}/tls.crt`,
        `--${pair}-key=/etc/keyward/${pair}/tls.key`,
      ]),
    ],
    mounts: pairs.map((name) => ({
      name,
      mountPath: `/etc/keyward/${name}`,
      readOnly: true,
      from: { secret: { secretName: `${account}-${name}` } },
    })),
    ports: [{ name: 'https', containerPort: PORT }],
  });
  const spec = { selector: labels, ports: [{ name: 'https', port: 443, targetPort: 'https' }] };
  return [
    workload,
    { apiVersion: 'v1', kind: 'Service', metadata: { name: account, namespace: settings.namespace, labels }, spec },
  ];
}
