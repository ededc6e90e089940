import { refuseApiAudience } from '../../api/audience.ts';
import { identitySecretName } from '../../api/issuance.ts';
import { REGISTRY_IDENTITIES } from '../../api/kinds.ts';
import type { Placement } from '../../api/placements.ts';
import { ALL } from '../../api/targets.ts';
import { type KubeObject, keyOf } from '../../base/resource.ts';
import { accountPolicy } from '../../rbac/account-policy.ts';
import { type Extras, type KindDeclaration } from '../../rbac/declaration.ts';
import { PROBE_NAME } from '../../rbac/policy-probe.ts';
import { spreadInstallGrants } from '../../rbac/tenancy.ts';
import { AUDIENCES, tokenPolicy } from '../../rbac/token-policy.ts';
import { IDENTITY_FIELDS } from './fields.ts';
import { writeOnlyPolicy } from './policies.ts';
import { type RegistryIdentity, registryIdentitySchema } from './schema.ts';

export const declaration: KindDeclaration = {
  schema: registryIdentitySchema,
  fields: IDENTITY_FIELDS,
  sample: { registryService: { namespace: PROBE_NAME, name: PROBE_NAME }, audience: PROBE_NAME },
  extras,
  namesAt,
  grants: (install) => spreadInstallGrants(install, REGISTRY_IDENTITIES),
  policies: (install) => [
    ...accountPolicy(install),
    ...writeOnlyPolicy(install),
    ...tokenPolicy(install),
  ],
  // It may request any token of its namespace's accounts already.
  adminRules: [{ apiGroups: [AUDIENCES.group], resources: [AUDIENCES.plural], verbs: ['request'] }],
};

function namesAt({ accounts }: Placement, { metadata }: KubeObject): string[] {
  const named = accounts.includes(ALL) ? [] : accounts;
  return named.map((account) => identitySecretName(account, metadata.name));
}

function extras({ metadata, spec }: RegistryIdentity): Extras {
  refuseApiAudience(`RegistryIdentity ${keyOf(metadata)}`, spec.audience, 'registry');
  return {};
}
