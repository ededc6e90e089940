import type { Install } from '../../api/install.ts';
import { ACCOUNTS, LABELS, MANAGER } from '../../api/names.ts';
import { sameJson } from '../../base/json.ts';
import { type KubeObject, type Manifest, type Resource, resourceOf } from '../../base/resource.ts';
import { type Client } from '../../kube/client.ts';
import { unlessStatus } from '../../kube/refusals.ts';
import { CONFIG_MAPS, LEASES, SECRETS, SERVICE_ACCOUNTS, WORKLOADS } from '../../kube/resources.ts';
import { requestToken } from '../../kube/tokens.ts';
import type { DeclaredKind } from '../../rbac/declaration.ts';
import type { LivePolicy } from '../../rbac/live-policies.ts';
import { callerOf, type MatchCondition } from '../../rbac/policy.ts';
import { isInForce, PROBE_NAME, type ProbeWrite } from '../../rbac/policy-probe.ts';
import type { Finding } from './finding.ts';

const probeLabels = { app: PROBE_NAME };

/** The least that the API server takes for an object, since it validates before it asks policies. */
const SAMPLES: { resource: Resource; fields?: object }[] = [
  { resource: LEASES, fields: { spec: {} } },
  { resource: SECRETS },
  { resource: CONFIG_MAPS },
  {
    resource: WORKLOADS.Deployment,
    fields: {
      spec: {
        selector: { matchLabels: probeLabels },
        template: {
          metadata: { labels: probeLabels },
          spec: { containers: [{ name: 'none', image: 'none' }] },
        },
      },
    },
  },
];

interface Policy extends KubeObject {
  spec: {
    matchConstraints: {
      resourceRules: { resources: string[] }[];
      objectSelector?: { matchLabels?: object };
    };
    paramKind?: object;
    matchConditions?: MatchCondition[];
    variables?: { expression: string }[];
    validations: { expression: string }[];
  };
}

/**
 * Whether a ValidatingAdmissionPolicy is there, is the one that this version prints, and is in
 * force.
 */
export async function checkPolicy(
  client: Client,
  install: Install,
  kinds: DeclaredKind[],
  manifest: Manifest,
  fix: string,
): Promise<Finding[]> {
  const wanted = manifest as Manifest & Policy;
  const { name } = wanted.metadata;
  const problem = (what: string): Finding[] => [
    { check: 'policy', message: `the admission policy ${name} ${what}`, fix },
  ];
  const live = (await client.get(resourceOf(manifest), { name })) as Policy | undefined;
  if (!live) return problem('is absent');
  const expressions = ({ spec }: Policy) =>
    [...(spec.matchConditions ?? []), ...(spec.variables ?? []), ...spec.validations].map(
      ({ expression }) => expression,
    );
  if (!sameJson(expressions(live), expressions(wanted)))
    return problem('differs from the one that this version prints');
  // The policy on nodes judges only a kubelet's edit while there is a pool, so it has no probe.
  const binding = resourceOf({ ...manifest, kind: `${manifest.kind}Binding` });
  const inForce = wanted.spec.paramKind
    ? await client.get(binding, { name })
    : await isInForce(name, probeFor(client, install, kinds, wanted));
  return inForce ? [] : problem('is not in force; its binding may be gone');
}

/** A dry-run write that this policy judges and that Keyward's other policies let through. */
function probeFor(
  admin: Client,
  { namespace }: Install,
  kinds: DeclaredKind[],
  { spec }: Policy,
): ProbeWrite {
  const { user } = callerOf(spec.matchConditions);
  // The policy goes by the user's name. The group is to get past RBAC, which comes first.
  const client = user ? admin.with({ impersonate: { user, groups: ['system:masters'] } }) : admin;
  const [plural = ''] = spec.matchConstraints.resourceRules[0]?.resources ?? [];
  const kind = kinds.find(({ resource }) => resource.plural === plural);
  const account = { namespace, name: ACCOUNTS.controller };
  const dryRun = { dryRun: true };
  return async (annotations) => {
    const sample = kind
      ? { resource: kind.resource, fields: { spec: kind.sample ?? {} } }
      : SAMPLES.find(({ resource }) => resource.plural === plural);
    if (sample) {
      const labels = {
        [LABELS.managedBy]: MANAGER,
        ...spec.matchConstraints.objectSelector?.matchLabels,
      };
      const metadata = { namespace, name: PROBE_NAME, annotations, labels };
      return await client.create(sample.resource, { ...sample.fields, metadata }, dryRun);
    }
    if (plural === SERVICE_ACCOUNTS.plural)
      return await client.patch(SERVICE_ACCOUNTS, account, { metadata: { annotations } }, dryRun);
    // Bound to a Secret that is not there, so that no token comes of it.
    const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: PROBE_NAME };
    return await unlessStatus(
      requestToken(client, account, { audiences: [PROBE_NAME], boundObjectRef }, annotations),
      404,
    );
  };
}

/** A MutatingAdmissionPolicy that outlives its object goes on attaching a Secret that is gone. */
export function leftoverPolicies(live: LivePolicy[], permitted: Manifest[]): Finding[] {
  const names = new Set(permitted.map(({ metadata }) => metadata.name));
  return live
    .filter(({ name, attachesFor }) => attachesFor && !names.has(name))
    .map(({ name }) => ({
      check: 'policy',
      message: `the admission policy ${name} is left over from an object that is gone or changed`,
      fix: `kubectl delete mutatingadmissionpolicy,mutatingadmissionpolicybinding ${name}`,
    }));
}
