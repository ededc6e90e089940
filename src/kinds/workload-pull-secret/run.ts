import { shortDigest } from '../../base/digest.ts';
import { count } from '../../base/text.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import { copying } from '../../delivery/drivers/copy/driver.ts';
import { withImageCheck } from '../../delivery/drivers/image-check.ts';
import { runnerFor } from '../../delivery/runner.ts';
import { PULL_SECRETS } from './content.ts';

const COPIES = copying(PULL_SECRETS);

/** Adds the accounts. `status.attachment` tells the install's policy that it may attach new ones. */
const driver: typeof COPIES.driver = (context, first) => {
  const observe = COPIES.driver(context, first);
  return async (object, content) => {
    const observed = await observe(object, content);
    return {
      ...observed,
      summarize(totals) {
        const { summary, lagging = 0, status, ...outcome } = observed.summarize(totals);
        const matchedAccounts = totals.count('matchedAccounts');
        const deliveredAccounts = totals.count('deliveredAccounts');
        const attaches =
          object.spec.attachTo.length > 0 &&
          !object.spec.suspend &&
          observed.placements?.some(({ wanted, granted }) => wanted && granted) &&
          PULL_SECRETS.render(content, object)(undefined) !== 'none';
        const secretName = PULL_SECRETS.copy(object).name;
        const attachment = attaches ? { secretName, digest: shortDigest(secretName) } : undefined;
        return {
          ...outcome,
          summary: `${summary} and attached to ${count(deliveredAccounts, 'account')}`,
          lagging: lagging + matchedAccounts - deliveredAccounts,
          status: { ...status, matchedAccounts, deliveredAccounts, attachment },
        };
      },
    };
  };
};

export const run = (cluster: Cluster) =>
  runnerFor(
    cluster,
    withImageCheck({ ...COPIES, driver }, () => ['Kubelet']),
  );
