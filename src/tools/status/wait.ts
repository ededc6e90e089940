import type { ReportedObject } from '../../api/schema.ts';
import { messageOf } from '../../base/errors.ts';
import { keyOf, type Ref } from '../../base/resource.ts';
import { LONGEST_TIMER, pause, SECOND } from '../../base/time.ts';
import { DESCRIBED_KINDS, type DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { dataResource } from '../../kube/config-maps.ts';
import { hasStatus } from '../../kube/errors.ts';
import { needsAPerson } from '../../kube/refusals.ts';
import { sourcesDigest } from '../../sources/source.ts';
import type { Report } from './report.ts';
import { Reporter } from './reporter.ts';

export interface WaitOptions {
  timeout: number;
  /** Told what the caller's rights did not allow to be checked. */
  warn(message: string): void;
  /** Told of each step of a rollout. */
  progress?(message: string): void;
}

/**
 * Waits until the object is Ready for the sources and targets as they are now. Right after an edit
 * the condition alone is still true of the old ones, so the versions that the controller reports
 * are compared with the live ones. At the timeout it returns the last report, which is not ready.
 */
export async function waitFor(
  client: Client,
  kind: DescribedKind,
  ref: Ref,
  { timeout, warn, progress }: WaitOptions,
): Promise<Report> {
  const deadline = performance.now() + timeout;
  // One look is always finished, so that a timeout of 0 is a check.
  const limit = Math.min(Math.max(timeout, 5 * SECOND), LONGEST_TIMER);
  const bounded = client.with({ signal: AbortSignal.timeout(limit) });
  const reporter = new Reporter(warn);
  let last: Report | Error | undefined;
  let told: string | undefined;
  for (let delay = 50; ; delay = Math.min(delay * 1.5, SECOND)) {
    try {
      const object = await bounded.get(kind.resource, ref);
      last = object
        ? await judge(bounded, kind, object, reporter, warn)
        : new Error(`${kind.resource.kind} ${keyOf(ref)} does not exist`);
    } catch (error) {
      if (needsAPerson(error)) throw error;
      if (!last || performance.now() < deadline)
        last = new Error(
          hasStatus(error, 404)
            ? `the cluster does not serve ${kind.resource.plural}`
            : messageOf(error),
        );
    }
    const step = !(last instanceof Error) && last.reason === 'RollingOut' && last.message;
    // What follows the semicolon is a count and advice, which are no news.
    const [news] = step ? step.split(';') : [];
    if (news && news !== told) progress?.((told = news));
    const over = performance.now() >= deadline;
    if (last instanceof Error) {
      if (over) throw last;
    } else if (over || last.ready) return last;
    await pause(Math.min(delay, deadline - performance.now()));
  }
}

async function judge(
  client: Client,
  kind: DescribedKind,
  object: ReportedObject,
  reporter: Reporter,
  warn: WaitOptions['warn'],
): Promise<Report> {
  const report = await reporter.reportOn(client, kind, object);
  // A token that has not come shows here only as a source that is missing, or not at all.
  const mayAwaitSource = !kind.sourceKind && (report.ready || report.reason === 'SecretError');
  for (const maker of mayAwaitSource ? DESCRIBED_KINDS : []) {
    const unfilled = await maker.whySourceIsStale?.(client, kind.sources(object));
    if (unfilled) return { ...report, ready: false, ...unfilled };
  }
  if (!report.ready) return report;
  const check = (what: string, lagging: Promise<boolean> | undefined) =>
    lagging?.catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      warn(
        `you may not read the ${what}, so a change to them in the last moments may not have arrived yet`,
      );
      return false;
    });
  const behind =
    (await check('sources', sourcesMoved(client, kind, object))) ||
    (await check('targets', kind.targetsLag?.(object, client)));
  return behind
    ? {
        ...report,
        ready: false,
        reason: 'Progressing',
        message: 'the controller has not seen the latest change yet',
      }
    : report;
}

async function sourcesMoved(
  client: Client,
  kind: DescribedKind,
  object: ReportedObject,
): Promise<boolean> {
  const read = async (ref: Ref & { kind?: string }) => ({
    ref,
    version: (await client.get(kind.sourceKind ?? dataResource(ref.kind), ref, true))?.metadata
      .resourceVersion,
  });
  const live = await Promise.all(kind.sources(object).map(read));
  return live.length > 0 && sourcesDigest(live) !== object.status?.observedSources;
}
