import { SECRET_BUNDLES } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { SecretBundle } from './schema.ts';

export const kind: Kind<SecretBundle> = {
  resource: SECRET_BUNDLES,
  shortName: 'sb',
  feature: 'bundles',
  confinedBy: () => ['secrets'],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
