import { type Install } from '../../api/install.ts';
import { ACCOUNT_NAME, ACCOUNT_UID } from '../../api/issuance.ts';
import { ANNOTATIONS, LABELS } from '../../api/names.ts';
import type { Manifest } from '../../base/resource.ts';
import { SECRETS } from '../../kube/resources.ts';
import { annotationOf, isOwnKey } from '../../rbac/cel.ts';
import { literal } from '../../rbac/policy.ts';
import { IS_NAMED, labelOf, NOT_AN_IDENTITY } from '../../rbac/secret-policy.ts';
import { writerPolicy } from '../../rbac/writers.ts';
import { PULL_SECRET_TYPES } from '../../registry/auth-file.ts';
import { REFUSALS } from './refusals.ts';

/**
 * A delete that has to wait for a finalizer answers with the whole Secret, and these options add
 * one. A real delete under someone else's finalizer must pass, since that is what revokes a token.
 */
const REVEALS = [
  "request.options.?propagationPolicy.orValue('Background') != 'Background'",
  'request.options.?orphanDependents.orValue(false)',
  '(request.dryRun && size(oldObject.metadata.?finalizers.orValue([])) > 0)',
].join(' || ');

const onlyOwn = (field: string, ...keys: string[]) =>
  `object.metadata.?${field}.orValue({}).all(key, ${isOwnKey} || key in ${literal(keys)})`;

/** Confines the unnamed `create`, `update` and `delete` to identities' own Secrets. */
export function writeOnlyPolicy(install: Install): Manifest[] {
  const isIdentity = (target: string) =>
    `${target} == null || (${labelOf(target, LABELS.role)} == 'identity' && ${target}.?type.orValue('') in ${literal(Object.values(PULL_SECRET_TYPES))})`;
  const keeps = (...keys: string[]) =>
    `!variables.identity || object == null || oldObject == null || (${keys.map((key) => `${annotationOf('object', key)} == ${annotationOf('oldObject', key)}`).join(' && ')})`;
  return writerPolicy(install, 'identities', {
    resource: SECRETS,
    labels: { [LABELS.role]: 'identity' },
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    variables: {
      identity: `(${isIdentity('object')}) && (${isIdentity('oldObject')})`,
      named: IS_NAMED,
    },
    validations: [
      { expression: 'variables.identity || variables.named', message: NOT_AN_IDENTITY },
      {
        expression: `object != null || !(${REVEALS}) || variables.named`,
        message: 'without a grant by name, Keyward may not delete a Secret so as to read it',
      },
      {
        // Other controllers act on a Secret's labels and annotations, whatever its name and type.
        expression: `object == null || (${onlyOwn('labels', LABELS.managedBy)} && ${onlyOwn('annotations', ACCOUNT_NAME, ACCOUNT_UID)}) || variables.named`,
        message: "without a grant by name, Keyward may not put others' marks on a Secret",
      },
      { expression: keeps(ANNOTATIONS.owner, ACCOUNT_NAME), message: REFUSALS.otherPair },
      { expression: keeps(ACCOUNT_UID), message: REFUSALS.earlierAccount },
    ],
  });
}
