import { encryptionNodeSchema } from '../../api/encryption-node.ts';
import { ENCRYPTION_NODES } from '../../api/kinds.ts';
import { ACCOUNTS } from '../../api/names.ts';
import type { FeatureDeclaration } from '../../rbac/declaration.ts';
import { nodeClaimPolicy } from '../../rbac/policy.ts';
import { statusGrant } from '../../rbac/tenancy.ts';

const account = ACCOUNTS.encryptionAgent;

export const encryptionDeclaration: FeatureDeclaration = {
  name: 'encryption',
  kinds: [{ resource: ENCRYPTION_NODES, ...encryptionNodeSchema }],
  grants: () => [
    {
      account,
      resource: ENCRYPTION_NODES,
      verbs: ['list', 'watch', 'create'],
      why: 'Register its node, and see what the CLI asks',
    },
    statusGrant(account, ENCRYPTION_NODES, 'Answer; a policy holds it to its own node'),
    {
      account,
      resource: { url: '/metrics' },
      verbs: ['get'],
      why: 'See which file its API server has loaded',
    },
  ],
  policies: (install) => nodeClaimPolicy(install, ENCRYPTION_NODES, account),
};
