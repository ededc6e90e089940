import type { Workload } from '../../../api/copies.ts';
import { ANNOTATIONS } from '../../../api/names.ts';
import type { RestartRecord } from '../../../api/status.ts';
import { shortDigest } from '../../../base/digest.ts';
import { type KubeObject, keyOf } from '../../../base/resource.ts';
import type { Plan, Target } from '../../change.ts';
import type { CachedCopy, Content } from '../../copies.ts';
import { digestsDiffer } from '../../own-secrets.ts';
import type { Marks } from '../../owned-secret.ts';
import type { Known } from '../cache.ts';
import { planRoll, type RollInputs, type WorkloadWrite } from '../roll.ts';
import type { CachedWorkload } from '../workloads.ts';

/*
 * The write that changes a copy also puts a token on it. The token is then written to each pod
 * template, and last taken off the copy. Writing it again changes no template, so a controller that
 * dies at any point leaves the workloads to roll exactly once.
 */

/** All that the restarts of an object's `restart` list depend on. */
export interface RestartList extends RollInputs {
  object: KubeObject;
  listed: Workload[];
  workloads: Known<CachedWorkload, Target>;
  /** The copies, as `kind/name`. */
  source: string;
  content: Content;
  record: RestartRecord;
  /** The revision before the present one, if this process has seen it change. */
  replaced?: string;
  /** For the source's namespace. New content counts there once it is past the holds and waves. */
  atSource?: RestartRecord;
  /** The namespaces that were chosen when the content changed. A later one gets a first delivery. */
  owedIn: Set<string>;
}

const tokenAfter = ({ metadata }: KubeObject, before = '', revision = '') =>
  shortDigest(`${metadata.generation} ${before} ${revision}`, 16);

/** Whoever edits the copy must not choose what is written to a workload. */
export const templateToken = (mark: string) => shortDigest(mark, 16);

/** Each object has its own, or two that restart one workload would undo each other's token. */
const annotationOf = ({ metadata }: KubeObject) =>
  `${ANNOTATIONS.restart}-${shortDigest(keyOf(metadata))}`;

/** The record for this revision of the content. If that is new, a restart is owed for it. */
export function recordAfter(last: RestartRecord, object: KubeObject, revision = ''): RestartRecord {
  const isNew = !!last.revision && digestsDiffer(last.revision, revision);
  const owed = isNew ? tokenAfter(object, last.owed ?? last.revision, revision) : last.owed;
  return { revision, owed };
}

/**
 * The annotations that a copy should have. A first delivery is no news to a workload, nor is the
 * repair of an edited or deleted copy, nor a mark that is merely out of date after a restore.
 */
export function restartMarks(
  list: RestartList | undefined,
  namespace: string,
  existing: CachedCopy | undefined,
  wasInOrder: boolean,
): Marks {
  if (!list) return { [ANNOTATIONS.revision]: null, [ANNOTATIONS.restart]: null };
  const { revision = '', owed } = list.record;
  const written = existing?.metadata.annotations?.[ANNOTATIONS.revision];
  if (written === revision) return {};
  const differs = !!existing && existing.content?.digest !== list.content.digest;
  // A copy that has the content already got it by hand, if it is marked with the revision before.
  // With any other mark it has had it all along, as when a held edit is undone after a restore.
  const isOwed = owed && list.owedIn.has(namespace) && (!existing || written === list.replaced);
  if (!wasInOrder && (differs || isOwed)) {
    const token = owed ?? tokenAfter(list.object, written, revision);
    return { [ANNOTATIONS.revision]: revision, [ANNOTATIONS.restart]: token };
  }
  return written && !differs ? {} : { [ANNOTATIONS.revision]: revision };
}

function lacksToken({ object, workloads }: RestartList, workload: Target, token: string): boolean {
  const found = workloads.get(workload);
  if (!found) return !workloads.covers(workload);
  return found.templateAnnotations[annotationOf(object)] !== token;
}

export const haveRolled = (list: RestartList | undefined, namespace: string, token: string) =>
  !!list?.listed.every((listed) => !lacksToken(list, { ...listed, namespace }, token));

export const isListed = ({ listed }: RestartList, workload: Target) =>
  listed.some(({ kind, name }) => kind === workload.kind && name === workload.name);

export function planWorkload(
  target: Target,
  copy: { state: string; restartToken?: string } | undefined,
  list: RestartList | undefined,
): Plan<WorkloadWrite> | undefined {
  if (!copy || !list || !isListed(list, target)) return undefined;
  const [workload, token] = [list.workloads.get(target), copy.restartToken];
  const isOwed = !!token && lacksToken(list, target, token);
  // If it cannot be seen, the restart stays owed until it can.
  if (!workload) return isOwed ? { changes: [], counts: { owed: 1 } } : undefined;

  const owed = isOwed
    ? { sources: [list.source], template: { [annotationOf(list.object)]: token } }
    : undefined;
  const plan = planRoll(target, workload, owed, list);
  const waits = plan.changes[0]?.effect === 'restart' && copy.state !== 'current';
  return waits ? { ...plan, waits, counts: { ...plan.counts, waiting: 0 } } : plan;
}
