import { isStalled } from '../../controller/problem.ts';
import { namespaceTarget, subjectOf } from '../change.ts';
import type { Context } from '../driver.ts';

/**
 * Tells the objects that claim the same name where this one has something to write. Where its
 * writes fail it makes no claim, so that it cannot shut out a younger object.
 */
export function stateWishes(
  { cluster, owner, state }: Context,
  couldWrite: (namespace: string) => boolean,
): Promise<void> {
  const targetIn = (namespace: string) => state.targets.get(subjectOf(namespaceTarget(namespace)));
  return cluster.claims.state(owner, {
    wants(namespace) {
      const failure = targetIn(namespace)?.backoff?.failure;
      return (
        !state.object.spec.suspend && couldWrite(namespace) && !(failure && isStalled(failure))
      );
    },
    served: (namespace) => targetIn(namespace)?.inOrderAt !== undefined,
  });
}
