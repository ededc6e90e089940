import { WORKLOAD_PULL_SECRETS } from '../../api/kinds.ts';
import { describeCopies } from '../describe-copies.ts';
import { type Describer, progressOf } from '../describer.ts';
import { copyOf, sourcesOf } from './names.ts';
import type { WorkloadPullSecret } from './schema.ts';

export const describer: Describer<WorkloadPullSecret> = {
  ...describeCopies(WORKLOAD_PULL_SECRETS, copyOf, sourcesOf),
  progress: ({ status = {} }) => [
    progressOf('namespaces', status.matchedNamespaces, status.deliveredNamespaces),
    progressOf('accounts', status.matchedAccounts, status.deliveredAccounts),
  ],
  details: (object) => [`copied as ${copyOf(object).name}`],
};
