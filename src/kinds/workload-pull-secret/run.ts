import { shortDigest } from '../../base/digest.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import { copying } from '../../delivery/drivers/copy/driver.ts';
import { withImageCheck } from '../../delivery/drivers/image-check.ts';
import { runnerFor } from '../../delivery/runner.ts';
import { PULL_SECRETS } from './content.ts';

const COPIES = copying(PULL_SECRETS);

/** Adds `status.attachment`, which tells the install's policy that new accounts may be attached. */
const driver: typeof COPIES.driver = (context, first) => {
  const observe = COPIES.driver(context, first);
  return async (object, content) => {
    const observed = await observe(object, content);
    return {
      ...observed,
      summarize(totals) {
        const outcome = observed.summarize(totals);
        const attaches =
          object.spec.attachTo.length > 0 &&
          !object.spec.suspend &&
          observed.placements?.some(({ wanted, granted }) => wanted && granted) &&
          PULL_SECRETS.render(content, object)(undefined) !== 'none';
        const secretName = PULL_SECRETS.copy(object).name;
        const attachment = attaches ? { secretName, digest: shortDigest(secretName) } : undefined;
        return { ...outcome, status: { ...outcome.status, attachment } };
      },
    };
  };
};

export const run = (cluster: Cluster) =>
  runnerFor(
    cluster,
    withImageCheck({ ...COPIES, driver }, () => ['Kubelet']),
  );
