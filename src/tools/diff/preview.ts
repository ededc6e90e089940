import pLimit from 'p-limit';
import type { Install } from '../../api/install.ts';
import type { DeliveringObject } from '../../api/schema.ts';
import { ownerName, type Resource } from '../../base/resource.ts';
import { compareText } from '../../base/text.ts';
import type { Problem } from '../../controller/problem.ts';
import { type Effect, isBookkeeping, subjectOf, type Target } from '../../delivery/change.ts';
import type { Cluster, DeliverySettings } from '../../delivery/cluster.ts';
import type { Preview as ObjectPreview, Runner } from '../../delivery/runner.ts';
import { kindsOf } from '../../kinds/index.ts';
import type { Client } from '../../kube/client.ts';
import { findAffected } from './affected.ts';
import { type Proposed, proposedCluster } from './cluster.ts';

export interface Preview {
  changes: { object: string; effect: Effect; target: Target; held?: true; wave?: number }[];
  /** Why an object would not be Ready, as far as can be told now. */
  problems: (Pick<Problem, 'subject' | 'reason' | 'message'> & { object: string })[];
}

const nameOf = ({ resource, object }: Proposed) => ownerName(resource, object);

type Entry = [name: string, one: Proposed & { object: DeliveringObject }];
type Named = Map<Entry[0], Entry[1]>;

const byName = (objects: Proposed[]) => new Map(objects.map((one) => [nameOf(one), one])) as Named;

const problemAt = (object: string, { subject, reason, message }: Problem) => ({
  object,
  subject,
  reason,
  message,
});

/** Runs the controller's own pass over these objects together, and collects what it would write. */
export async function preview(
  caller: Client,
  install: Install,
  settings: DeliverySettings,
  given: Proposed[],
): Promise<Preview> {
  const proposed = await pLimit(32).map(given, (one) => asApplied(caller, one));
  const cluster = proposedCluster(caller, install, settings, proposed);
  const runners = new Map<Resource, Runner>(
    await Promise.all(
      kindsOf(install).map(
        async (kind) => [kind.resource, (await kind.load()).run(cluster)] as const,
      ),
    ),
  );
  try {
    const { consumers, rivals, takers, unseen } = await findAffected(cluster, runners, proposed);
    // One that is in the files too is looked at as it is there.
    const all = byName([...rivals, ...consumers, ...proposed]);
    const shown = new Set([...consumers, ...proposed].map(nameOf));
    for (const [name, { resource, object }] of all) {
      const claimed = runners.get(resource)?.claim?.(object);
      if (claimed) cluster.claims.expect(name, object, claimed);
    }

    const previews = await previewTogether(cluster, runners, all, takers);

    const result: Preview = { changes: [], problems: [] };
    for (const { object, problem } of unseen) result.problems.push(problemAt(object, problem));
    for (const [object, one] of all) {
      const found =
        shown.has(object) && !one.object.spec.suspend ? previews.get(object) : undefined;
      const { changes = [], problems = [] } = found ?? {};
      for (const { effect, target, routine, held, wave } of changes)
        if (!isBookkeeping(effect) && !routine)
          result.changes.push({ object, effect, target, held: held || undefined, wave });
      // What only waits for these very changes is no problem.
      for (const problem of problems)
        if (problem.reason !== 'Progressing' && problem.reason !== 'RollingOut')
          result.problems.push(problemAt(object, problem));
    }
    result.changes.sort(
      (a, b) =>
        compareText(a.object, b.object) || compareText(subjectOf(a.target), subjectOf(b.target)),
    );
    return result;
  } finally {
    cluster.watches.stop();
  }
}

/**
 * Objects learn from each other's statuses, which a preview does not write: a taker whether its
 * export names a missing source, and how many other takers lose theirs. So each is given the status
 * that it would have before those that read it are asked.
 */
async function previewTogether(
  cluster: Cluster,
  runners: Map<Resource, Runner>,
  objects: Named,
  liveTakers: Proposed[],
): Promise<Map<string, ObjectPreview | undefined>> {
  const previews = new Map<string, ObjectPreview | undefined>();
  const ask = (some: Entry[]) =>
    Promise.all(
      some.map(async ([name, { resource, object }]) =>
        previews.set(name, await runners.get(resource)?.preview(object)),
      ),
    );
  const asReported = ([name, { object }]: Entry) => ({
    ...object,
    status: { ...object.status, ...previews.get(name)?.status },
  });

  const offers = [...objects].filter(([, { resource }]) => runners.get(resource)?.offers);
  await ask(offers);
  // The cluster shows these very entries to whoever watches the exports.
  for (const entry of offers) entry[1].object = asReported(entry);
  await ask([...objects].filter(([name]) => !previews.has(name)));
  const takers = Array.from(new Map([...byName(liveTakers), ...objects]), asReported);
  cluster.takers.include(() => takers);
  await ask([...objects].filter(([name]) => previews.get(name)?.losesExported));
  return previews;
}

/** The object as the controller would find it: the new spec, with what it has noted on the live one. */
async function asApplied(client: Client, { resource, object }: Proposed): Promise<Proposed> {
  const live = await client.get(resource, object.metadata);
  const annotations = { ...live?.metadata.annotations, ...object.metadata.annotations };
  const metadata = { ...live?.metadata, ...object.metadata, annotations };
  return { resource, object: { ...live, ...object, metadata } };
}
