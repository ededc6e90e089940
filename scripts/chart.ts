import { FEATURES, type FeatureName } from '../src/api/install.ts';
import { WORKLOAD_PULL_SECRETS } from '../src/api/kinds.ts';
import { typeMeta } from '../src/base/resource.ts';
import { printYaml } from '../src/base/yaml.ts';
import { DECLARATIONS } from '../src/cli/declarations.ts';
import { IMAGE_ROLES } from '../src/features/registry-auth/permissions.ts';
import { crdFor } from '../src/install/crd.ts';
import type { Grant } from '../src/install/declaration.ts';
import { installGrants, installPolicies } from '../src/install/manifests.ts';
import { grantsForObjects } from '../src/install/object-grants.ts';
import { accountFor, ruleFor } from '../src/install/roles.ts';

/** What the chart's templates fill in. */
const [OWN, SERVED, AGGREGATE] = ['OWN-NAMESPACE', 'SERVED-NAMESPACE', 'AGGREGATE-NAME'];

function declarationOf(feature: FeatureName) {
  const install = { namespace: OWN, features: [feature], aggregateName: AGGREGATE };
  const rules = (namespaces?: string[]) =>
    installGrants(DECLARATIONS, { ...install, namespaces }).map((grant) => ({
      account: accountFor(grant, install).name,
      namespace: grant.namespace ?? '',
      rule: ruleFor(grant),
    }));
  return {
    grants: { clusterWide: rules(), scoped: rules([SERVED]) },
    policies: installPolicies(DECLARATIONS, install),
    objects: feature === 'registry-auth' ? IMAGE_ROLES : [],
  };
}

/** The rules that `keyward rbac` prints for a source, a copy and its accounts, with the names left for the chart to add. */
function objectRules() {
  const object = {
    ...typeMeta(WORKLOAD_PULL_SECRETS),
    metadata: { namespace: 'own', name: 'copy' },
    spec: { sources: [{ name: 'source' }], attachTo: ['account'] },
  };
  const options = { crossNamespace: false, attachAtAdmission: false };
  const grants: Grant[] =
    grantsForObjects([{ object, origin: '' }], DECLARATIONS, { namespace: 'own', features: ['workloads'] }, options)[0]
      ?.grants ?? [];
  return Object.fromEntries(grants.map((grant) => [grant.names?.[0] ?? '', ruleFor({ ...grant, names: undefined })]));
}

export function chartFiles(): [path: string, content: string][] {
  const header = '# Generated from src/ by ./dev generate.\n';
  const features = Object.fromEntries(FEATURES.map((feature) => [feature, declarationOf(feature)]));
  return [
    ['charts/keyward/files/declarations.yaml', header + printYaml({ features, objectRules: objectRules() })],
    ...DECLARATIONS.flatMap(({ kinds }) => kinds).map((kind): [string, string] => [
      `charts/keyward/crds/${kind.resource.plural}.yaml`,
      header + printYaml(crdFor(kind)),
    ]),
  ];
}
