import { policyName } from '../../api/install.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import { onAbort } from '../../base/async.ts';
import { count } from '../../base/text.ts';
import { parseDuration } from '../../base/time.ts';
import type { Problem } from '../../controller/problem.ts';
import type { Outcome } from '../../controller/status.ts';
import { type Plan, subjectOf, type Target } from '../../delivery/change.ts';
import type { Context, Driver } from '../../delivery/driver.ts';
import { withNamespaces } from '../../delivery/drivers/namespaces.ts';
import { writeWorkload } from '../../delivery/drivers/roll.ts';
import { resourceOf } from '../../delivery/drivers/workloads.ts';
import { keyedDigest } from '../../delivery/own-secrets.ts';
import type { Restarter } from '../../delivery/restarts.ts';
import type { Totals } from '../../delivery/totals.ts';
import type { KeyPair } from '../../node-link/sealing.ts';
import { secretsOf } from './coverage.ts';
import { Following, type Shared } from './following.ts';
import { POLICIES } from './names.ts';
import { type Inputs, isBehind, planWorkload, type Write } from './plan.ts';
import type { RestartPolicy } from './schema.ts';
import { explainReach, type Watched, watchWorkloads } from './watch.ts';

export function driver(context: Context, shared: Shared): Driver<RestartPolicy, unknown, Write> {
  const { cluster, session, state, invalidate } = context;
  const following = new Following(context, shared);
  const restarter: Restarter = { pace: state.pace };
  cluster.restarts.join(restarter, session.signal);
  cluster.restarts.listeners.add(invalidate);
  onAbort(session.signal, () => cluster.restarts.listeners.delete(invalidate));

  return async (object) => {
    const key = await cluster.key();
    await shared.secrets.start();
    const watched = await watchWorkloads(context, object, following);
    const missing = policyProblem(context, object, shared);
    const inputs = inputsOf(context, object, shared, key, missing?.reason === 'PolicyMissing');
    const find = (target: Target) => {
      const workload = watched.workloadAt(target);
      return workload && ([target, workload, following.coverageOf(target, workload)] as const);
    };
    const plan = (target: Target): Plan<Write> | undefined => {
      const found = target.namespace && find(target);
      if (found) return planWorkload(...found, inputs);
      if (target.namespace || watched.namespaces.stateOf(target.name) !== 'chosen')
        return undefined;
      const problems = following.problemsIn(target.name);
      return { changes: [], counts: { matchedNamespaces: 1 }, problems };
    };
    restarter.isBehind = (target, ...version) => {
      const found = !object.spec.suspend && find(target);
      return !!found && isBehind(...found, version, inputs);
    };
    restarter.refresh = async (target) => {
      const [, , coverage] = find(target) ?? [];
      if (!coverage?.isCovered || shared.secrets.asker.problem) return;
      const followed = coverage.followed.filter(
        (one) => !cluster.restarts.isListed(target, one.key),
      );
      await shared.secrets.refresh(target.namespace ?? '', secretsOf({ ...coverage, followed }));
    };
    restarter.owes = (target) => {
      const found = find(target);
      // A version from before a restore, once in the record, would hide the changes after it.
      if (!found || shared.secrets.withOlderAnswer(target.namespace ?? '', secretsOf(found[2])))
        return undefined;
      const { changes = [], waits } = planWorkload(...found, inputs) ?? {};
      return waits ? undefined : changes.find(({ restart }) => restart)?.restart;
    };
    const { settle, maxConcurrent } = object.spec;
    return {
      due: watched.namespaces.due,
      pacing: { settle: parseDuration(settle), maxConcurrent },
      targets: watched.targets,
      plan,
      async write(write) {
        const [, , coverage] = find(write.workload) ?? [];
        if (!coverage) return 'outdated';
        const writing = { context, shared, watched, secrets: secretsOf(coverage) };
        if (write.action === 'record') return await writeRecord(writing, write);
        if (write.action === 'roll') return await roll(writing, write.workload);
        return await writeWorkload(cluster, watched.workloads, write);
      },
      summarize(totals) {
        const problems = [...(missing ? [missing] : []), ...watched.problems()];
        const outcome = withNamespaces(
          context,
          object,
          watched.namespaces,
          summarize(totals, problems),
        );
        return { ...outcome, problems: outcome.problems.map((one) => explainReach(one, object)) };
      },
    };
  };
}

function policyProblem(
  { cluster }: Context,
  { spec }: RestartPolicy,
  { secrets: { asker } }: Shared,
): Problem | undefined {
  if (asker.problem || asker.hasStamps || spec.trigger === 'AnyWrite') return asker.problem;
  return {
    subject: `mutatingadmissionpolicy/${policyName(cluster.install, POLICIES.stamps)}`,
    reason: 'PolicyMissing',
    message:
      'it is not in force, so nothing is restarted; keyward manifests --admission-api prints it, or on a cluster without that API set spec.trigger to AnyWrite',
  };
}

function inputsOf(
  { cluster, state }: Context,
  { spec }: RestartPolicy,
  { secrets, configMaps }: Shared,
  key: KeyPair,
  isBlind: boolean,
): Inputs {
  return {
    spec,
    isBlind,
    revisionOf(workload, { kind, name }) {
      const { namespace = '' } = workload.metadata;
      if (kind === 'Secret') return secrets.get(namespace, name)?.revision;
      const found = configMaps.mirrorIn(namespace)?.get({ namespace, name });
      if (!found) return undefined;
      const { metadata, digest, isIgnored, isMatch } = found;
      const mark = keyedDigest(key, workload, digest);
      return { version: metadata.resourceVersion ?? '0', mark, isIgnored, isMatch };
    },
    lacks(namespace, coverage) {
      const mirror = configMaps.mirrorIn(namespace);
      if (coverage.needsConfigMaps && !mirror?.synced) return mirror?.error ? 'failed' : 'pending';
      if (secretsOf(coverage).every((name) => secrets.get(namespace, name)?.isAnswered))
        return undefined;
      return (secrets.asker.problem ?? secrets.problemIn(namespace)) ? 'failed' : 'pending';
    },
    restarts: cluster.restarts,
    deadline: parseDuration(spec.progressDeadline),
    forgiven: state.pace.forgiven,
    now: cluster.now,
  };
}

interface Writing {
  context: Context;
  shared: Shared;
  watched: Watched;
  /** The names of those that are followed for the workload. */
  secrets: string[];
}

async function writeRecord(
  { context, shared, watched, secrets }: Writing,
  { workload: target, record, warning }: Extract<Write, { action: 'record' }>,
): Promise<'outdated' | void> {
  shared.secrets.requireNoOlderAnswer(target.namespace ?? '', secrets);
  if (await watched.workloads.annotate(target, { [ANNOTATIONS.startedWith]: record }))
    return 'outdated';
  const workload = watched.workloads.get(target);
  if (warning && workload)
    void context.cluster.events.record(resourceOf(target), workload, {
      type: 'Warning',
      reason: 'AnnotationIgnored',
      message: warning,
    });
}

async function roll(
  { context: { cluster, state }, shared, watched, secrets }: Writing,
  target: Target,
): Promise<'outdated' | void> {
  const [key, namespace] = [subjectOf(target), target.namespace ?? ''];
  const owed = state.pace.owed.get(key)?.intent;
  // The new pods would read a change that has not been seen yet, and then be rolled for it again.
  await shared.secrets.refresh(namespace, secrets);
  shared.secrets.requireNoOlderAnswer(namespace, secrets);
  const { changes: [next] = [], waits } = state.observation?.observed.plan(target, false) ?? {};
  const isOwed = state.pace.owed.has(key);
  if (!next?.restart || waits || next.intent !== owed || !isOwed || state.object.spec.suspend)
    return 'outdated';
  return await writeWorkload(cluster, watched.workloads, { action: 'roll', workload: target });
}

function summarize(totals: Totals, problems: Problem[]): Outcome<RestartPolicy['status']> {
  const [workloads, waiting, rolling] = ['workloads', 'owed', 'rolling'].map((name) =>
    totals.count(name),
  ) as [number, number, number];
  const [first] = totals.notes();
  const others = totals.count('warned') - 1;
  const more = others > 0 ? ` (and ${count(others, 'more workload')}; see status.notes)` : '';
  return {
    problems,
    summary: `covers ${count(workloads, 'workload')}`,
    lagging: waiting,
    warning: first?.warns
      ? { reason: 'AnnotationIgnored', message: `${first.subject}: ${first.message}${more}` }
      : undefined,
    status: {
      matchedNamespaces: totals.count('matchedNamespaces'),
      workloads,
      waiting,
      rolling,
      observedTargets: totals.count('checksum').toString(16),
    },
  };
}
