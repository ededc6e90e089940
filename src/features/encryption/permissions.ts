import { dirname } from 'node:path';
import { encryptionNodeDefinition } from '../../api/encryption-node.ts';
import { ENCRYPTION_NODES } from '../../api/kinds.ts';
import { ACCOUNTS } from '../../api/names.ts';
import { DEFAULT_STATE_DIR } from '../../api/node-paths.ts';
import type { FeatureDeclaration } from '../../install/declaration.ts';
import { daemonSet, hostFolder, verbatim } from '../../install/pod.ts';
import { nodeClaimPolicy } from '../../install/policy.ts';

const account = ACCOUNTS.encryptionAgent;

export const encryptionDeclaration: FeatureDeclaration = {
  name: 'encryption',
  kinds: [encryptionNodeDefinition],
  grants: () => [
    {
      account,
      resource: ENCRYPTION_NODES,
      verbs: ['list', 'watch', 'create'],
      why: 'Register its node, and see what the CLI asks',
    },
    {
      account,
      resource: ENCRYPTION_NODES,
      subresource: 'status',
      verbs: ['patch'],
      why: 'Answer; a policy holds it to its own node',
    },
    { account, resource: { url: '/metrics' }, verbs: ['get'], why: 'See which file its API server has loaded' },
  ],
  policies: (install) => nodeClaimPolicy(install, ENCRYPTION_NODES, account),
  objects: (settings) => [
    daemonSet(settings, {
      account,
      memory: '96Mi',
      args: [
        'encryption',
        'agent',
        '--node-name=$(NODE_NAME)',
        `--config=${verbatim(settings.encryptionConfig)}`,
        `--server=${settings.encryptionServer}`,
      ],
      // The folder and not the file: a file that is mounted by itself cannot be replaced atomically.
      mounts: [hostFolder('config', dirname(settings.encryptionConfig)), hostFolder('state', DEFAULT_STATE_DIR)],
      pod: { nodeSelector: { 'node-role.kubernetes.io/control-plane': '' } },
    }),
  ],
};
