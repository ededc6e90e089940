import { SHARED_SECRETS } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import { copyOf, restartsOf } from './names.ts';
import type { SharedSecret } from './schema.ts';

export const kind: Kind<SharedSecret> = {
  resource: SHARED_SECRETS,
  shortName: 'shs',
  feature: 'sharing',
  confinedBy: (object) => [
    copyOf(object).kind === 'ConfigMap' ? 'configmaps' : 'secrets',
    restartsOf(object).length > 0 && 'restarts',
  ],
  prunable: [
    { kind: 'Secret', role: 'copy' },
    { kind: 'ConfigMap', role: 'copy' },
  ],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
  format: async () => (await import('./format.ts')).SHARING,
};
