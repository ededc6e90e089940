import pLimit from 'p-limit';
import { whyOutOfReach } from '../../api/install.ts';
import { isOpenEnded, waveOf } from '../../api/namespace-choice.ts';
import type { TargetingObject } from '../../api/schema.ts';
import { ALL, listedNamespaces, selectsNamespace } from '../../api/targets.ts';
import type { KubeObject } from '../../base/resource.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import type { Outcome } from '../../controller/status.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { NAMESPACE_POLL, NAMESPACE_WATCH } from '../../sources/namespace-watch.ts';
import type { Context } from '../driver.ts';
import type { WatchedPlacement } from '../observed.ts';

/** One that is `gone` is terminating, deleted or was never made. */
export type NamespaceState = 'chosen' | 'unchosen' | 'gone' | 'unknown';

/** The namespaces, as one object's spec divides them. */
export interface Namespaces {
  stateOf(name: string): NamespaceState;
  /** The first of the spec's waves that chooses it, from 0; with none, the number of waves. */
  waveOf(name: string): number;
  /** Every namespace that may be chosen. */
  candidates(): Iterable<string>;
  /** Listed namespaces that do not exist. */
  absent(): string[];
  problems: Problem[];
  /** When to look at them again. */
  due: number;
}

type Judge = (namespace: KubeObject | undefined) => NamespaceState;

/** `touch` is told of a namespace whose state has changed. A deleted object chooses none. */
export async function watchNamespaces(
  context: Context,
  object: TargetingObject,
  placements: WatchedPlacement[],
  touch: (namespace: string) => void,
): Promise<Namespaces> {
  const { install } = context.cluster;
  const listed = new Set(listedNamespaces(object));
  const whyBarred = (name: string) => whyOutOfReach(install, object, name);
  const judge: Judge = (namespace) => {
    if (!namespace || namespace.metadata.deletionTimestamp) return 'gone';
    const { name } = namespace.metadata;
    if (object.metadata.deletionTimestamp || whyBarred(name)) return 'unchosen';
    return listed.has(name) || selectsNamespace(object, namespace) ? 'chosen' : 'unchosen';
  };
  const watched = new Set(placements.map(({ placement }) => placement.namespace));
  const changed = (name?: string) => {
    // A namespace that has watches of its own needs them started or stopped.
    if (!name || watched.has(name)) context.invalidate();
    else if (watched.has(ALL)) touch(name);
  };
  const found = install.namespaces
    ? await poll(context, object, listed, judge)
    : await follow(context, object, listed, judge, changed);
  for (const one of placements)
    one.labelsUnknown = found.stateOf(one.placement.namespace) === 'unknown';
  if (object.metadata.deletionTimestamp) return { ...found, absent: () => [], problems: [] };

  // What a selector would match abroad is none of a confined object's business, so only listed
  // names are reported.
  for (const name of listed) {
    const message = whyBarred(name);
    if (message)
      found.problems.push({ subject: `namespace/${name}`, reason: 'NotAllowed', message });
  }
  return found;
}

/** What every kind that chooses namespaces says of them. */
export function withNamespaces(
  { cluster }: Context,
  { spec }: TargetingObject,
  namespaces: Namespaces,
  outcome: Outcome,
): Outcome {
  const absent = namespaces.absent();
  const message = `listed but not there: ${absent.join(', ')}`;
  const servedNamespaces = isOpenEnded(spec.namespaces) ? cluster.install.namespaces : undefined;
  return {
    ...outcome,
    problems: [...namespaces.problems, ...outcome.problems],
    warning: absent.length > 0 ? { reason: 'NamespaceMissing', message } : outcome.warning,
    status: { ...outcome.status, servedNamespaces },
  };
}

async function follow(
  { cluster, session }: Context,
  object: TargetingObject,
  listed: Set<string>,
  judge: Judge,
  changed: (name?: string) => void,
): Promise<Namespaces> {
  const { waves } = object.spec;
  const mirror = session.watches.use(cluster.client, NAMESPACE_WATCH, (update) => {
    const { before, after } = update ?? {};
    const hasMoved = before && after && waveOf(waves, before) !== waveOf(waves, after);
    if (!update || hasMoved || judge(before) !== judge(after)) changed(update?.key);
  });
  await mirror.settled;
  if (!mirror.synced) throw mirror.error;
  return {
    stateOf: (name) => judge(mirror.get({ name })),
    waveOf: (name) => waveOf(waves, mirror.get({ name }) ?? { metadata: { name } }),
    candidates: () =>
      isOpenEnded(object.spec.namespaces)
        ? mirror.filter((one) => judge(one) === 'chosen').map(({ metadata }) => metadata.name)
        : listed,
    absent: () => [...listed].filter((name) => !mirror.get({ name })),
    problems: mirror.error ? [problemOf('namespaces', 'watch them', mirror.error)] : [],
    due: Infinity,
  };
}

/** A scoped install may not watch Namespaces, and may get only those that it serves. */
async function poll(
  { cluster }: Context,
  object: TargetingObject,
  listed: Set<string>,
  judge: Judge,
): Promise<Namespaces> {
  const { install } = cluster;
  const states = new Map([...listed].map((name) => [name, judge({ metadata: { name } })]));
  const problems: Problem[] = [];
  const { namespaces: choice, waves } = object.spec;
  const needsLabels = (name: string) =>
    listed.has(name) ? waves?.some((wave) => wave.namespaces.selector) : isOpenEnded(choice);
  const asked = (object.metadata.deletionTimestamp ? [] : (install.namespaces ?? [])).filter(
    (name) => needsLabels(name) && !whyOutOfReach(install, object, name),
  );
  const found = new Map<string, KubeObject | undefined>();
  await pLimit(16).map(asked, async (name) => {
    try {
      found.set(name, await cluster.clientFor(object).get(NAMESPACES, { name }, true));
      states.set(name, judge(found.get(name)));
    } catch (error) {
      problems.push(problemOf(`namespace/${name}`, 'read its labels', error));
      states.set(name, 'unknown');
    }
  });
  return {
    stateOf: (name) => states.get(name) ?? 'unchosen',
    waveOf: (name) => waveOf(waves, found.get(name) ?? { metadata: { name } }),
    candidates: () => states.keys(),
    absent: () => [],
    problems,
    due: asked.length > 0 ? cluster.now() + NAMESPACE_POLL : Infinity,
  };
}

/** Whether nothing may be written or removed there. */
export const isOffLimits = (state: NamespaceState) => state === 'gone' || state === 'unknown';
