import { SECRET_EXPORTS } from '../../api/kinds.ts';
import type { SecretExport } from '../../api/secret-export.ts';
import type { Kind } from '../kind.ts';

export const kind: Kind<SecretExport> = {
  resource: SECRET_EXPORTS,
  shortName: 'sx',
  feature: 'sharing',
  confinedBy: () => [],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
