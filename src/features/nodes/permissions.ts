import { dirname } from 'node:path';
import { NODE_DELIVERIES, NODE_PULL_SECRETS } from '../../api/kinds.ts';
import { ACCOUNTS } from '../../api/names.ts';
import { nodeDeliveryDefinition } from '../../api/node-delivery.ts';
import { AUTH_FILE, CLAIM_DIR, DEFAULT_MOUNT_DIR, DEFAULT_STATE_DIR } from '../../api/node-paths.ts';
import { type NodePullSecret, nodePullSecretDefinition } from '../../api/node-pull-secret.ts';
import type { Manifest } from '../../base/resource.ts';
import { type FeatureDeclaration, READ, type Settings } from '../../install/declaration.ts';
import { daemonSet, hostFolder, verbatim } from '../../install/pod.ts';
import { nodeClaimPolicy } from '../../install/policy.ts';
import { sourceGrants } from '../../install/tenancy.ts';
import { NODES, SECRETS } from '../../kube/resources.ts';
import { CONTROLLER_KEY_SECRET } from './own-secrets.ts';
import { selectorWarning } from './selector-warning.ts';

const { controller, agent } = ACCOUNTS;

export const nodesDeclaration: FeatureDeclaration = {
  name: 'nodes',
  kinds: [nodePullSecretDefinition, nodeDeliveryDefinition],

  grants: ({ namespace, aggregateName }) => [
    { account: controller, resource: NODES, verbs: ['list', 'watch'], why: 'Match nodes to pools' },
    { account: controller, resource: NODE_PULL_SECRETS, verbs: ['list', 'watch'], why: 'See the pools' },
    {
      account: controller,
      resource: NODE_PULL_SECRETS,
      subresource: 'status',
      verbs: ['patch'],
      why: 'Report on them',
    },
    {
      account: controller,
      resource: NODE_DELIVERIES,
      verbs: ['list', 'watch', 'create', 'patch', 'delete'],
      why: 'Tell each node what it should have',
    },
    {
      account: controller,
      namespace,
      resource: SECRETS,
      names: [aggregateName, CONTROLLER_KEY_SECRET],
      verbs: [...READ, 'create', 'patch', 'delete'],
      why: 'Keep the Secret that agents mount, and the key for its digests',
    },
    {
      account: agent,
      resource: NODE_DELIVERIES,
      verbs: ['list', 'watch'],
      why: "See what its node should have; other nodes' are ciphertext",
    },
    {
      account: agent,
      resource: NODE_DELIVERIES,
      subresource: 'status',
      verbs: ['patch'],
      why: 'Publish its key and report; a policy holds it to its own node',
    },
  ],

  policies: (install) => nodeClaimPolicy(install, NODE_DELIVERIES, agent),

  objects: (settings) => [agentDaemonSet(settings)],

  needs: ({ spec }: NodePullSecret) => ({
    grants: sourceGrants(controller, spec.sources),
    notes: [selectorWarning(spec.nodeSelector)?.message ?? []].flat(),
  }),
};

function agentDaemonSet(settings: Settings): Manifest {
  const { aggregateName, stageCommand, takeOver } = settings;
  const staging = stageCommand.length > 0;
  return daemonSet(settings, {
    account: agent,
    memory: '80Mi',
    args: [
      'agent',
      '--node-name=$(NODE_NAME)',
      ...(takeOver ? ['--take-over'] : []),
      ...(staging ? ['--', ...stageCommand.map(verbatim)] : []),
    ],
    mounts: [
      hostFolder('ostree', dirname(AUTH_FILE)),
      hostFolder('claim', CLAIM_DIR),
      hostFolder('state', DEFAULT_STATE_DIR),
      // With a subPath, kubelet would never update the mount.
      {
        name: 'pull-secrets',
        mountPath: DEFAULT_MOUNT_DIR,
        readOnly: true,
        from: { secret: { secretName: aggregateName, optional: true, defaultMode: 0o400 } },
      },
    ],
    // Staging an OS image means entering the host's namespaces.
    ...(staging && {
      pod: { hostPID: true },
      container: { securityContext: { privileged: true, readOnlyRootFilesystem: true } },
    }),
  });
}
