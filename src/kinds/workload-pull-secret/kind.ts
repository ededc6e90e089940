import { WORKLOAD_PULL_SECRETS } from '../../api/kinds.ts';
import type { Kind } from '../kind.ts';
import type { WorkloadPullSecret } from './schema.ts';

export const kind: Kind<WorkloadPullSecret> = {
  resource: WORKLOAD_PULL_SECRETS,
  shortName: 'wps',
  feature: 'workloads',
  confinedBy: ({ spec }) => ['secrets', spec.attachTo.length > 0 && 'serviceaccounts'],
  prunable: [{ kind: 'Secret', role: 'copy' }],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
  format: async () => (await import('./content.ts')).PULL_SECRETS,
};
