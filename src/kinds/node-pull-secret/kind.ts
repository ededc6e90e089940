import { NODE_PULL_SECRETS } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { NodePullSecret } from './schema.ts';

export const kind: Kind<NodePullSecret> = {
  resource: NODE_PULL_SECRETS,
  shortName: 'nps',
  feature: 'nodes',
  confinedBy: () => ['secrets'],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
};
