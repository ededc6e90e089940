import { refuseApiAudience } from '../../api/audience.ts';
import { REGISTRY_TOKENS } from '../../api/kinds.ts';
import { keyOf } from '../../base/resource.ts';
import { type Extras, type KindDeclaration } from '../../rbac/declaration.ts';
import { PROBE_NAME } from '../../rbac/policy-probe.ts';
import { controllerKeyGrant, finalizingGrants } from '../../rbac/tenancy.ts';
import { EXCHANGES, tokenPolicy } from '../../rbac/token-policy.ts';
import { TOKEN_FIELDS } from './fields.ts';
import { identityOf } from './names.ts';
import { providerFor } from './providers/choose.ts';
import { type RegistryToken, registryTokenSchema } from './schema.ts';

export const declaration: KindDeclaration = {
  schema: registryTokenSchema,
  fields: TOKEN_FIELDS,
  sample: {
    registries: ['probe.invalid'],
    identity: { serviceAccount: PROBE_NAME },
    jfrog: { providerName: PROBE_NAME },
  },
  extras,
  grants: (install) => [...finalizingGrants(install, REGISTRY_TOKENS), controllerKeyGrant(install)],
  policies: tokenPolicy,
  // It may request any token of its namespace's accounts already.
  adminRules: [{ apiGroups: [EXCHANGES.group], resources: [EXCHANGES.plural], verbs: ['request'] }],
};

function extras(object: RegistryToken): Extras {
  const audience = identityOf(object)?.audience;
  if (audience) refuseApiAudience(`RegistryToken ${keyOf(object.metadata)}`, audience, 'provider');
  const { foreignHosts, caution } = providerFor(object.spec);
  const notes = foreignHosts.map(
    (host) => `the controller needs --token-host ${host}, which is not the provider's own`,
  );
  return { notes: caution ? [...notes, caution] : notes };
}
