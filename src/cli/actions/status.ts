import { formatDuration } from '../../base/time.ts';
import { approveHeld } from '../../tools/status/approve.ts';
import { follow } from '../../tools/status/follow.ts';
import { listObjects, type Report } from '../../tools/status/report.ts';
import { Reporter } from '../../tools/status/reporter.ts';
import { treeOf } from '../../tools/status/tree.ts';
import { waitFor } from '../../tools/status/wait.ts';
import { type ClusterFlags, connect } from '../cluster.ts';
import { objectNamed } from '../object-named.ts';
import type { OutputFlags } from '../options.ts';
import { fail, print, printJson, printTrees, remark, warn } from '../output.ts';
import { shutdownSignal } from '../signals.ts';

interface Flags extends ClusterFlags, OutputFlags {
  namespace?: string;
}

const CLEAR_SCREEN = '\u001b[2J\u001b[H';

function warnOnce(): (text: string) => void {
  const given = new Set<string>();
  return (text) => {
    if (!given.has(text)) warn(text);
    given.add(text);
  };
}

export async function status(
  flags: Flags & { allNamespaces?: boolean; watch?: boolean },
): Promise<void> {
  using client = await connect(flags);
  const namespace = flags.allNamespaces ? undefined : (flags.namespace ?? client.config.namespace);
  const { found, denied } = await listObjects(client, namespace);
  // Whoever names a namespace is not asking for the pools, which are in none.
  const missed = denied.filter(({ namespaced }) => namespaced || !flags.namespace);
  if (missed.length > 0) warn(`you may not list ${missed.map(({ plural }) => plural).join(', ')}`);

  const reporter = new Reporter(warnOnce());
  const show = (items: Report[]) => {
    if (flags.output === 'json')
      return flags.watch ? print(JSON.stringify({ items })) : printJson({ items });
    if (flags.watch) process.stdout.write(process.stdout.isTTY ? CLEAR_SCREEN : '---\n');
    if (items.length === 0)
      remark(
        namespace
          ? `No Keyward objects in ${namespace}; -A looks everywhere.`
          : 'No Keyward objects.',
      );
    printTrees(items.map((item) => treeOf(item, Date.now())));
  };
  if (flags.watch)
    await follow(
      client,
      found.map(({ kind }) => kind),
      namespace,
      { reporter, signal: shutdownSignal(), show, warn: warnOnce() },
    );
  else show(await reporter.reportsOn(client, found));
}

export async function approve(flags: Flags, target: string): Promise<void> {
  const { kind, refFor } = objectNamed(target, flags);
  using client = await connect(flags);
  print(`approved ${await approveHeld(client, kind.resource, refFor(client))} of ${target}`);
}

export async function wait(flags: Flags & { timeout: number }, target: string): Promise<void> {
  const { kind, refFor } = objectNamed(target, flags);
  using client = await connect(flags);

  const warnings = new Set<string>();
  const report = await waitFor(client, kind, refFor(client), {
    timeout: flags.timeout,
    warn: (text) => warnings.add(text),
    progress: remark,
  });
  for (const warning of warnings) warn(warning);
  if (flags.output === 'json') printJson(report);
  else if (report.ready) print(`${target} is ready: ${report.message}`);
  if (report.ready) return;
  remark(
    `keyward: ${target} is not ready after ${formatDuration(flags.timeout)}: ${report.reason}: ${report.message}`,
  );
  fail();
}
