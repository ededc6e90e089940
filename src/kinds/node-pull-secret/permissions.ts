import { type Install, policyName, userOf } from '../../api/install.ts';
import { NODE_DELIVERIES, NODE_PULL_SECRETS } from '../../api/kinds.ts';
import { ACCOUNTS, CONTROLLER_KEY_SECRET } from '../../api/names.ts';
import { nodeDeliverySchema } from '../../api/node-delivery.ts';
import { LEASES, NODES, SECRETS } from '../../kube/resources.ts';
import { AGENT_LEASE_PREFIX } from '../../node-link/agent-lease.ts';
import { type KindDeclaration, READ, WATCH } from '../../rbac/declaration.ts';
import { literal, nodeClaimPolicy, validatingPolicy } from '../../rbac/policy.ts';
import { PROBE_NAME } from '../../rbac/policy-probe.ts';
import { statusGrant } from '../../rbac/tenancy.ts';
import { POOL_FIELDS } from './fields.ts';
import { nodeLabelPolicy } from './label-policy.ts';
import { type NodePullSecret, nodePullSecretSchema } from './schema.ts';
import { selectorWarning } from './selector-warning.ts';

const { controller, agent } = ACCOUNTS;

/** Without it an agent could vouch for another node, or take the controller's Lease. */
function leasePolicy(install: Install) {
  const nodes = "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])";
  return validatingPolicy({
    name: policyName(install, LEASES.plural),
    users: [userOf(install, agent)],
    resource: LEASES,
    namespace: install.namespace,
    operations: ['CREATE', 'UPDATE'],
    validations: [
      {
        expression: `${nodes}.exists(node, object.metadata.name == ${literal(AGENT_LEASE_PREFIX)} + node)`,
        message: 'an agent may write only the Lease of the node that its pod runs on',
      },
    ],
  });
}

export const declaration: KindDeclaration = {
  schema: nodePullSecretSchema,
  fields: POOL_FIELDS,
  sample: { nodeSelector: {}, sources: [{ namespace: PROBE_NAME, name: PROBE_NAME }] },
  extras,
  ownKinds: [{ resource: NODE_DELIVERIES, ...nodeDeliverySchema }],

  grants: ({ namespace, aggregateName }) => [
    { account: controller, resource: NODES, verbs: WATCH, why: 'Match nodes to pools' },
    {
      account: controller,
      resource: NODE_PULL_SECRETS,
      verbs: [...WATCH, 'patch'],
      why: 'See the pools, and note a hold on one',
    },
    statusGrant(controller, NODE_PULL_SECRETS),
    {
      account: controller,
      resource: NODE_DELIVERIES,
      verbs: [...WATCH, 'create', 'patch', 'delete'],
      why: 'Tell each node what it should have',
    },
    statusGrant(controller, NODE_DELIVERIES, 'Mark a node whose agent does not answer'),
    {
      account: controller,
      namespace,
      resource: LEASES,
      verbs: WATCH,
      why: 'Notice an agent that has stopped',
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
      verbs: WATCH,
      why: "See what its node should have; other nodes' are ciphertext",
    },
    statusGrant(
      agent,
      NODE_DELIVERIES,
      'Publish its key and report; a policy holds it to its own node',
    ),
    {
      account: agent,
      namespace,
      resource: LEASES,
      verbs: ['create', 'patch'],
      why: "Show that it is running; a policy holds it to its own node's Lease",
    },
  ],

  policies: (install) => [
    ...nodeClaimPolicy(install, NODE_DELIVERIES, agent),
    ...leasePolicy(install),
    ...nodeLabelPolicy(install),
  ],
};

function extras({ spec }: NodePullSecret) {
  return { notes: [selectorWarning(spec.nodeSelector)?.message ?? []].flat() };
}
