import { BY_NAMESPACE, type Describer } from '../describer.ts';
import type { RestartPolicy } from './schema.ts';

export const describer: Describer<RestartPolicy> = {
  sources: () => [],
  progress({ status: { workloads = 0, waiting = 0, rolling = 0 } = {} }) {
    const delivered = Math.max(0, workloads - waiting - rolling);
    return [{ noun: 'workloads', matched: workloads, delivered }];
  },
  details: ({ spec, status }) => [
    `restarts ${spec.workloads === 'All' ? 'all' : 'annotated'} workloads on ${spec.trigger}`,
    `${status?.waiting ?? 0} waiting, ${status?.rolling ?? 0} rolling`,
  ],
  predecessor: () => 'reloader',
  choice: BY_NAMESPACE,
  targetsLag: async (...given) => (await import('./live.ts')).workloadsLag(...given),
  advice: async (...given) => (await import('./live.ts')).adviceOnOtherKinds(...given),
};
