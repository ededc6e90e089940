import { WORKLOAD_PULL_SECRETS } from '../../api/kinds.ts';
import { copyingView } from '../copying-view.ts';
import { progressOf, type View } from '../view.ts';
import { copyOf, sourcesOf } from './names.ts';
import type { WorkloadPullSecret } from './schema.ts';

export const view: View<WorkloadPullSecret> = {
  ...copyingView(WORKLOAD_PULL_SECRETS, copyOf, sourcesOf),
  progress: ({ status = {} }) => [
    progressOf('namespaces', status.matchedNamespaces, status.deliveredNamespaces),
    progressOf('accounts', status.matchedAccounts, status.deliveredAccounts),
  ],
  details: (object) => [`copied as ${copyOf(object).name}`],
};
