import { REGISTRY_IDENTITIES } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { RegistryIdentity } from './schema.ts';

export const kind: Kind<RegistryIdentity> = {
  resource: REGISTRY_IDENTITIES,
  shortName: 'rid',
  feature: 'identities',
  confinedBy: () => ['secrets', 'identities', 'serviceaccounts', 'tokens'],
  prunable: [{ kind: 'Secret', role: 'identity' }],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
