import { messageOf } from '../../base/errors.ts';
import { keyOf } from '../../base/resource.ts';
import { compareText } from '../../base/text.ts';
import { SECOND } from '../../base/time.ts';
import { WorkQueue } from '../../controller/queue.ts';
import type { DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { Mirror } from '../../kube/mirror.ts';
import type { Report } from './report.ts';
import type { Reporter } from './reporter.ts';

const SETTLE = 100;
/** A controller that stops changes no object. */
const RECHECK = 5 * SECOND;

interface FollowOptions {
  reporter: Reporter;
  signal: AbortSignal;
  show(reports: Report[]): void;
  warn(message: string): void;
}

/** Calls `show` with all the reports now and after each change, until the signal fires. */
export async function follow(
  client: Client,
  kinds: DescribedKind[],
  namespace: string | undefined,
  { reporter, signal, show, warn }: FollowOptions,
): Promise<void> {
  const mirrors = kinds.map((kind) => ({
    kind,
    mirror: new Mirror(client, { resource: kind.resource, namespace }),
  }));
  await Promise.all(mirrors.map(({ mirror }) => mirror.settled));

  let shown: string | undefined;
  const queue = new WorkQueue({
    concurrency: 1,
    signal,
    async work(job) {
      const found = mirrors.map(({ kind, mirror }) => ({
        kind,
        objects: [...mirror.values()].toSorted((a, b) =>
          compareText(keyOf(a.metadata), keyOf(b.metadata)),
        ),
      }));
      const reports = await reporter.reportsOn(client.with({ signal }), found);
      if (JSON.stringify(reports) !== shown) show(reports);
      shown = JSON.stringify(reports);
      queue.addAfter(job, RECHECK);
    },
    onError: (_job, error) => warn(`what is shown may be out of date: ${messageOf(error)}`),
  });
  for (const { mirror } of mirrors) mirror.listeners.add(() => queue.addAfter('show', SETTLE));
  queue.add('show');
  await queue.done;
  for (const { mirror } of mirrors) mirror.stop();
}
