import { REGISTRY_TOKENS } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { RegistryToken } from './schema.ts';

export const kind: Kind<RegistryToken> = {
  resource: REGISTRY_TOKENS,
  shortName: 'rtok',
  feature: 'tokens',
  confinedBy: ({ spec }) => ['secrets', !!spec.identity && 'tokens'],
  prunable: [{ kind: 'Secret', role: 'token' }],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
