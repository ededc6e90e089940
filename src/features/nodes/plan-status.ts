import { conditionOf } from '../../api/condition.ts';
import type { NodeDelivery } from '../../api/node-delivery.ts';
import type { NodePullSecret } from '../../api/node-pull-secret.ts';
import { setDigest } from '../../base/digest.ts';
import type { KubeObject } from '../../base/resource.ts';
import { count } from '../../base/text.ts';
import { type Problem, secretSubject } from '../../runtime/problem.ts';
import { sourceProblems, sourcesDigest } from '../../runtime/source.ts';
import type { Outcome } from '../../runtime/status.ts';
import { type DeliveryPlan, slotOf } from './plan-delivery.ts';
import { type Pool, targetImage } from './pool.ts';
import { selectorWarning } from './selector-warning.ts';

export interface NodeView {
  node: KubeObject;
  delivery: NodeDelivery | undefined;
  plan: DeliveryPlan;
  /** Why the last write of its NodeDelivery failed. */
  failure?: Problem;
}

/** Judges a pool by its nodes. `known` are the problems that do not depend on any node. */
export function planStatus(pool: Pool, nodes: NodeView[], known: Problem[]): Outcome<NodePullSecret['status']> {
  const { spec, status } = pool.object;
  const arrived = new Set(nodes.filter((view) => hasArrived(pool, view)));
  const lagging = nodes.flatMap((view) => nodeProblem(pool, view, arrived.has(view)) ?? []);
  const oversized = pool.sources.flatMap(({ ref }): Problem[] => {
    const message = nodes.map(({ plan }) => plan.leftOut.get(slotOf(spec.delivery, ref))).find(Boolean);
    return message ? [{ subject: secretSubject(ref), reason: 'SecretError', message }] : [];
  });
  const causes = [...sourceProblems(pool.sources), ...oversized, ...known];
  const resolved = targetImage(pool.object) !== undefined;
  return {
    // Nodes that only wait for one of the causes would crowd it out of the list.
    problems: [...causes, ...lagging.filter(({ reason }) => causes.length === 0 || reason !== 'Progressing')],
    summary: nodes.length === 0 ? 'no node matches the selector' : `delivered to ${count(nodes.length, 'node')}`,
    warning: selectorWarning(spec.nodeSelector),
    lagging: lagging.length,
    status: {
      matchedNodes: nodes.length,
      deliveredNodes: arrived.size,
      targetDigest: resolved ? status?.targetDigest : undefined,
      resolvedImage: resolved ? spec.image : undefined,
      observedSources: sourcesDigest(pool.sources),
      observedTargets: setDigest(nodes.map(({ node }) => node.metadata.uid)),
    },
  };
}

function hasArrived({ object, sources }: Pool, { delivery, plan }: NodeView): boolean {
  const inFile = sources.every(({ ref }) => {
    const planned = plan.sources.get(slotOf(object.spec.delivery, ref));
    return planned?.current && delivery?.status?.delivered?.includes(planned.entry.digest ?? '');
  });
  // A source that was dropped or moved changes the file too, and only the generation shows that.
  const slots = delivery?.spec.sources?.map((entry) => slotOf(entry.delivery, entry));
  return inFile && isReported(delivery) && slots?.join() === [...plan.sources.keys()].join();
}

function isReported(delivery: NodeDelivery | undefined): boolean {
  return !!delivery && delivery.status?.observedGeneration === delivery.metadata.generation;
}

function nodeProblem(
  { object }: Pool,
  { node, delivery, plan, failure }: NodeView,
  arrived: boolean,
): Problem | undefined {
  const subject = `node/${node.metadata.name}`;
  const report = isReported(delivery) ? conditionOf(delivery?.status) : undefined;
  const waiting = (message: string): Problem => ({ subject, reason: 'Progressing', message });

  if (!arrived) {
    if (failure) return failure;
    if (report?.reason === 'Conflict' || report?.reason === 'WriteFailed')
      return { subject, reason: report.reason, message: report.message };
    if (!delivery?.status?.publicKey) return waiting('its agent has not reported yet');
    return waiting(report?.reason === 'Progressing' ? report.message : 'waiting for its agent');
  }
  if (!object.spec.image) return undefined;
  if (plan.imageConflict) {
    return {
      subject,
      reason: 'Conflict',
      message: `the pools ${plan.imageConflict.join(' and ')} give it different images`,
    };
  }
  const target = targetImage(object);
  if (!delivery?.status?.canStage || (target && delivery.status.stagedImage === target)) return undefined;
  if (report?.reason === 'StageFailed') return { subject, reason: 'StageFailed', message: report.message };
  return failure ?? waiting('staging the image');
}
