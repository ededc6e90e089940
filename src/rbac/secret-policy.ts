import { NOT_ITS_OWN } from '../api/copiers.ts';
import { type Install } from '../api/install.ts';
import { LABELS, MANAGER, TRIAL_NAME } from '../api/names.ts';
import type { Manifest } from '../base/resource.ts';
import { CONFIG_MAPS, SECRETS } from '../kube/resources.ts';
import { BUNDLE_GUARD } from './bundle-guard.ts';
import { keepsMetadata } from './cel.ts';
import { literal } from './policy.ts';
import { PROBE_NAME } from './policy-probe.ts';
import { takeOverVariables } from './take-over-rule.ts';
import { targetRule } from './target-rules.ts';
import { writerPolicy } from './writers.ts';

export const labelOf = (object: string, label: string) =>
  `${object}.metadata.?labels[?${literal(label)}].orValue('')`;

const marked = (object: string) =>
  `${object} == null || ${labelOf(object, LABELS.managedBy)} == ${literal(MANAGER)}`;

const IS_ADOPTION = `object != null && !(${marked('oldObject')}) && ${labelOf('object', LABELS.role)} == 'copy'`;

/** Keeps a grant for a name from reaching someone else's object of that name. */
const ownershipRules = (kind: string) => [
  {
    expression: `${marked('oldObject')} || variables.takenOver`,
    message: `Keyward may not change or delete a ${kind} ${NOT_ITS_OWN}`,
  },
  {
    expression: `object == null || oldObject == null || ${labelOf('object', LABELS.role)} == ${labelOf('oldObject', LABELS.role)} || variables.takenOver`,
    message: `Keyward may not change what one of its ${kind}s is for`,
  },
  {
    expression: `request.dryRun || request.name != ${literal(TRIAL_NAME)}`,
    message: `the name ${TRIAL_NAME} is only for dry runs`,
  },
  {
    expression: marked('object'),
    message: `Keyward must label its ${kind}s ${LABELS.managedBy}=${MANAGER}`,
  },
];

/** Keeps what Keyward writes from setting others to work. */
const deputyRules = (kind: string) => [
  {
    // Helm finds a release by this label, and a rollback applies it with an administrator's rights.
    expression: `object == null || ${labelOf('object', 'owner')} != 'helm'`,
    message: `Keyward may not label a ${kind} as a Helm release`,
  },
  {
    // It would keep a revoked token valid, and a namespace from being deleted.
    expression:
      'object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))',
    message: `Keyward may not add a finalizer to a ${kind}`,
  },
];

/** To take a copy over brings Keyward to its namespace, as a new one would. */
const IS_OURS = `oldObject != null && (${marked('oldObject')})`;

/**
 * Admission cannot see which grant let a request in. Only grants by name include `patch`, so it asks
 * for that.
 */
export const IS_NAMED =
  "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()";

export const NOT_AN_IDENTITY =
  'without a grant by name, Keyward may write only pull Secrets that are marked as identities';

/**
 * An update of one of Keyward's copies that leaves its labels and finalizers alone, as a rotation
 * does. Whoever adds a rule that such a write could break must add its condition here.
 */
const IS_ROTATION = [
  "request.operation == 'UPDATE'",
  `${labelOf('oldObject', LABELS.role)} == 'copy'`,
  `${labelOf('oldObject', LABELS.managedBy)} == ${literal(MANAGER)}`,
  keepsMetadata('labels', 'finalizers'),
  `${labelOf('object', 'owner')} != 'helm'`,
  `request.name != ${literal(TRIAL_NAME)}`,
].join(' &&\n');

const TYPE = "object.?type.orValue('')";
const TOKEN_TYPE = 'kubernetes.io/service-account-token';
const OTHER_REFUSED_TYPES = ['bootstrap.kubernetes.io/token', 'helm.sh/release.v1'];

/** The bounds on every ConfigMap write by the controller, or by an object's own account. */
export function configMapPolicy(install: Install): Manifest[] {
  const target = targetRule({ kind: "'configmaps'", upkeep: IS_OURS });
  return writerPolicy(install, 'configmaps', {
    grantedByName: true,
    resource: CONFIG_MAPS,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    routine: IS_ROTATION,
    variables: { ...takeOverVariables(CONFIG_MAPS.plural, IS_ADOPTION), ...target.variables },
    validations: [
      ...ownershipRules('ConfigMap'),
      ...deputyRules('ConfigMap'),
      ...target.validations,
    ],
  });
}

/** The bounds on every Secret write by them, whatever RBAC grants them. */
export function secretPolicy(install: Install): Manifest[] {
  const target = targetRule({
    kind: "variables.named ? 'secrets' : 'identities'",
    upkeep: [IS_OURS, `(request.dryRun && request.name == ${literal(PROBE_NAME)})`].join(' ||\n'),
  });
  return writerPolicy(install, 'secrets', {
    resource: SECRETS,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    routine: [
      IS_ROTATION,
      `!(${TYPE} in ${literal([TOKEN_TYPE, ...OTHER_REFUSED_TYPES])})`,
      IS_NAMED,
    ].join(' &&\n'),
    variables: {
      named: IS_NAMED,
      ...takeOverVariables(SECRETS.plural, IS_ADOPTION),
      ...BUNDLE_GUARD.variables,
      ...target.variables,
    },
    validations: [
      {
        // Kubernetes fills such a Secret with the token of any account, so one writable name would
        // reach them all.
        expression: `object == null || ${TYPE} != ${literal(TOKEN_TYPE)}`,
        message: 'Keyward may not write a service-account-token Secret',
      },
      {
        expression: `object == null || !(${TYPE} in ${literal(OTHER_REFUSED_TYPES)})`,
        message: 'Keyward may not write a bootstrap token or a Helm release',
      },
      ...ownershipRules('Secret'),
      ...BUNDLE_GUARD.validations,
      ...deputyRules('Secret'),
      {
        // The policy on identities looks only at what has their label, which keeps it off copies.
        expression: `${labelOf('(object == null ? oldObject : object)', LABELS.role)} == 'identity' || variables.named`,
        message: NOT_AN_IDENTITY,
      },
      ...target.validations,
    ],
  });
}
