import { expect, test } from 'vitest';
import { NODE_DELIVERIES } from '../api/kinds.ts';
import { callerOf, nodeClaimPolicy } from './policy.ts';
import { secretPolicy } from './secret-policy.ts';

const install = { namespace: 'home', features: [] };

test.for([
  [secretPolicy(install), 'system:serviceaccount:home:keyward-controller'],
  // It names the agent, but judges everyone, so a probe needs no impersonation.
  [nodeClaimPolicy(install, NODE_DELIVERIES, 'agent'), undefined],
])('the caller of a policy is read from that condition alone (%#)', ([[{ spec }], user]) => {
  expect(callerOf(spec.matchConditions).user).toBe(user);
});
