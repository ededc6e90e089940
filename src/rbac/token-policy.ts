import { AUDIENCE_REFUSAL, EXCHANGED_TOKEN_SECONDS } from '../api/audience.ts';
import { type Install } from '../api/install.ts';
import { GROUP } from '../api/names.ts';
import type { Manifest } from '../base/resource.ts';
import { SERVICE_ACCOUNTS } from '../kube/resources.ts';
import { literal } from './policy.ts';
import { PROBE_NAME } from './policy-probe.ts';
import { hasTargetVerb, TARGET_VERBS, targetRule } from './target-rules.ts';
import { writerPolicy } from './writers.ts';

/**
 * No such resources are served. A grant of `request` on one of their names is how RBAC allows an
 * audience: for identities' accounts, or for one account whose token is exchanged. They are apart
 * so that an identity's right to every account's tokens does not extend to a cloud's audience.
 */
export const AUDIENCES = { group: GROUP, plural: 'audiences' };
export const EXCHANGES = { group: GROUP, plural: 'exchanges' };

export const exchangeName = (account: string, audience: string) => `${account}:${audience}`;

const mayRequest = ({ group, plural }: typeof AUDIENCES, name: string) =>
  `authorizer.group(${literal(group)}).resource(${literal(plural)}).namespace(request.namespace).name(${name}).check('request').allowed()`;

/**
 * Policies must all agree, so one for each object would let no audience through once there were
 * two. This one asks RBAC, where the grants of separate objects add up.
 */
export function tokenPolicy(install: Install): Manifest[] {
  const audience = 'variables.audiences[0]';
  const isBrief = `object.spec.expirationSeconds <= ${EXCHANGED_TOKEN_SECONDS}`;
  const identity = 'variables.boundTo.substring(size(request.name) + 1)';
  const target = targetRule({
    kind: "'tokens'",
    // The API server gives no token unless that Secret exists, and no Secret has the probe's UID.
    upkeep: [
      `(variables.boundTo.startsWith(request.name + '-') && ${hasTargetVerb("'tokens'", `${literal(TARGET_VERBS.renew)} + ${identity}`)})`,
      `(variables.boundTo == ${literal(PROBE_NAME)} && object.spec.boundObjectRef.?uid.orValue('') == 'none')`,
    ].join(' ||\n'),
  });
  return writerPolicy(install, 'tokens', {
    resource: SERVICE_ACCOUNTS,
    subresources: ['token'],
    operations: ['CREATE'],
    variables: {
      audiences: 'object.spec.?audiences.orValue([])',
      single: `size(variables.audiences) == 1 && ${audience} != ''`,
      // A provider checks only the signature, so a binding would revoke nothing there.
      exchanged: `variables.single && ${isBrief} && ${mayRequest(EXCHANGES, `request.name + ':' + ${audience}`)}`,
      boundTo:
        "object.spec.?boundObjectRef.?kind.orValue('') == 'Secret' ? object.spec.boundObjectRef.?name.orValue('') : ''",
      ...target.variables,
    },
    validations: [
      {
        expression: `variables.exchanged || (variables.single && ${mayRequest(AUDIENCES, audience)})`,
        message: AUDIENCE_REFUSAL,
      },
      {
        expression:
          "variables.exchanged || object.spec.?boundObjectRef.?kind.orValue('') == 'Secret'",
        message: 'Keyward may request only tokens that are bound to a Secret',
      },
      ...target.validations,
    ],
  });
}
