import { RESTART_POLICIES } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { RestartPolicy } from './schema.ts';

export const kind: Kind<RestartPolicy> = {
  resource: RESTART_POLICIES,
  shortName: 'rsp',
  feature: 'restarts',
  confinedBy: () => ['restarts'],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
