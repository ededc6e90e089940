import { type Install, policyName, userOf } from '../api/install.ts';
import { ANNOTATIONS } from '../api/names.ts';
import { type Manifest, type Resource, typeMeta } from '../base/resource.ts';
import { LEASES } from '../kube/resources.ts';
import { installLabels } from './labels.ts';
import { PROBE_NAME, probeMessage } from './policy-probe.ts';

export const ADMISSION_GROUP = 'admissionregistration.k8s.io';

export interface PolicySpec {
  name: string;
  /** The users whose requests it judges; left out, all. */
  users?: string[];
  /** For callers that cannot be listed: which requests it looks at, and which of those it spares. */
  callers?: { matched: string; spared?: string };
  /**
   * CEL for a frequent write that every validation would let through. Such a write skips them, and
   * the API server converts its objects for CEL once instead of four times.
   */
  routine?: string;
  /**
   * It runs once for each object of this kind, which it sees as `params`. While that kind is not
   * served it lets everything through, since it would otherwise refuse all writes by everyone.
   */
  forEach?: Resource;
  /** Several must be of one API group. The plural `*` is all of a group. */
  resource: Pick<Resource, 'group' | 'plural'> | Resource[];
  except?: Resource[];
  /** Left out, every namespace. */
  namespace?: string;
  /** Only objects with these labels, before or after. The API server tells that without any CEL. */
  labels?: Record<string, string>;
  /** The name of a Lease whose creation it also judges, so that the controller can probe it. */
  probeLease?: string;
  subresources?: string[];
  operations: ('CREATE' | 'UPDATE' | 'DELETE')[];
  variables?: Record<string, string>;
  validations: { expression: string; message: string; messageExpression?: string }[];
}

/** A value as a CEL literal, so that a name is never read as code. */
export const literal = (value: string | string[]) => JSON.stringify(value);

export interface MatchCondition {
  name: string;
  expression: string;
}

/** The expression that says whose requests a policy judges, and the account that it names. */
export function callerOf(conditions: MatchCondition[] = []): { expression: string; user?: string } {
  const { expression = '' } = conditions.find(({ name }) => name === 'caller') ?? {};
  return { expression, user: /"(system:serviceaccount:[^"]+)"/.exec(expression)?.[1] };
}

/**
 * A ValidatingAdmissionPolicy and its binding. Its first rule answers the probe of
 * policy-probe.ts.
 */
export function validatingPolicy(spec: PolicySpec): Manifest[] {
  const { name, users, callers, resource, subresources = [''], operations, variables } = spec;
  const apiVersion = `${ADMISSION_GROUP}/v1`;
  const metadata = { name, labels: installLabels() };
  const probed = `object.?metadata.?annotations[?${literal(ANNOTATIONS.policyProbe)}].orValue('')`;
  const probe = {
    expression: `object == null || ${probed} != ${literal(name)}`,
    message: probeMessage(name),
  };
  const kinds = [resource].flat();
  const resources = kinds.flatMap(({ plural }) =>
    subresources.map((subresource) => (subresource ? `${plural}/${subresource}` : plural)),
  );
  const rule = (group: string, on: string[]) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    resources: on,
    operations,
  });
  const resourceRules: object[] = [rule(kinds[0]?.group ?? '', resources)];
  const caller = users ? `request.userInfo.username in ${literal(users)}` : callers?.matched;
  const conditions = caller ? [{ name: 'caller', expression: caller }] : [];
  if (spec.routine) conditions.push({ name: 'not-routine', expression: `!(${spec.routine})` });
  const validations = [
    probe,
    ...spec.validations.map((validation) => ({ ...validation, reason: 'Forbidden' })),
  ];
  if (resources.includes('*')) {
    // A whole group has no object that is sure to be valid, so the probe is a Secret.
    resourceRules.unshift({ ...rule('', ['secrets']), resourceNames: [PROBE_NAME] });
    const expression = `request.resource.group != '' || (object != null && ${probed} == ${literal(name)})`;
    conditions.push({ name: 'group-or-probe', expression });
  }
  if (spec.probeLease) {
    const onLeases = rule(LEASES.group, [LEASES.plural]);
    resourceRules.push({ ...onLeases, operations: ['CREATE'], resourceNames: [spec.probeLease] });
  }
  return [
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: {
        failurePolicy: spec.forEach ? 'Ignore' : 'Fail',
        paramKind: spec.forEach && typeMeta(spec.forEach),
        matchConstraints: {
          namespaceSelector: spec.namespace && {
            matchLabels: { 'kubernetes.io/metadata.name': spec.namespace },
          },
          objectSelector: spec.labels && { matchLabels: spec.labels },
          resourceRules,
          excludeResourceRules: spec.except?.map(({ group, plural }) => rule(group, [plural])),
        },
        matchConditions: conditions.length > 0 ? conditions : undefined,
        variables:
          variables &&
          Object.entries(variables).map(([variable, expression]) => ({
            name: variable,
            expression,
          })),
        validations: validations.map(({ expression, ...rest }) => ({
          expression: callers?.spared ? `(${expression}) ||\n${callers.spared}` : expression,
          ...rest,
        })),
      },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: {
        policyName: name,
        paramRef: spec.forEach && { selector: {}, parameterNotFoundAction: 'Allow' },
        validationActions: ['Deny'],
      },
    },
  ];
}

/**
 * Lets an agent write only the object named after the node in its pod-bound token. It matches every
 * user, so that any can probe it.
 */
export function nodeClaimPolicy(install: Install, resource: Resource, agent: string): Manifest[] {
  const user = userOf(install, agent);
  const claim = "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])";
  const isAllowed = `request.userInfo.username != ${literal(user)} || ${claim} == [object.metadata.name]`;
  return validatingPolicy({
    name: policyName(install, resource.plural),
    resource,
    subresources: ['', 'status'],
    operations: ['CREATE', 'UPDATE'],
    // The probe is a creation.
    routine: `request.operation == 'UPDATE' && (${isAllowed})`,
    validations: [
      {
        expression: isAllowed,
        message: `an agent may write only the ${resource.kind} of the node that its pod runs on`,
      },
    ],
  });
}
