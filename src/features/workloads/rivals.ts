import { WORKLOAD_PULL_SECRETS } from '../../api/kinds.ts';
import { copyNameOf } from '../../api/targets.ts';
import type { WorkloadPullSecret } from '../../api/workload-pull-secret.ts';
import { ownerName } from '../../base/resource.ts';
import { compareText } from '../../base/text.ts';
import { type CopyFacts, UNKNOWN_RIVAL } from './plan-copies.ts';

interface Claim {
  secretName: string;
  created: string;
  /** The version at which the object was first seen, which orders those created within one second. */
  firstVersion: bigint;
  namespaces: Set<string>;
  waiting: boolean;
  wake(): void;
}

const nameOf = (object: WorkloadPullSecret) => ownerName(WORKLOAD_PULL_SECRETS, object);

/**
 * Settles which of several objects gets a Secret name. An object claims only namespaces where it could really write,
 * so one that lacks its grants or its sources cannot shut out a younger one.
 */
export class Rivals {
  readonly #claims = new Map<string, Claim>();
  readonly #objects: () => WorkloadPullSecret[];

  constructor(objects: () => WorkloadPullSecret[]) {
    this.#objects = objects;
  }

  claim(object: WorkloadPullSecret, namespaces: Set<string>, wake: () => void): CopyFacts['rival'] {
    const [owner, secretName] = [nameOf(object), copyNameOf(object)];
    const before = this.#claims.get(owner);
    const created = object.metadata.creationTimestamp ?? '';
    const waiting = this.#objects().some(
      (other) =>
        copyNameOf(other) === secretName &&
        (other.metadata.creationTimestamp ?? '') <= created &&
        other.metadata.uid !== object.metadata.uid &&
        !this.#claims.has(nameOf(other)),
    );
    const firstVersion = before?.firstVersion ?? BigInt(object.metadata.resourceVersion ?? 0);
    const mine = { secretName, created, firstVersion, namespaces, waiting, wake };
    this.#claims.set(owner, mine);
    if (before?.secretName !== secretName || namespaces.symmetricDifference(before.namespaces).size > 0)
      this.#tell(owner, [before, mine]);

    const others = [...this.#claims].filter(([name, claim]) => name !== owner && claim.secretName === secretName);
    return (namespace, holder) => {
      // Creation times are in whole seconds. Within one, the holder keeps the name, so a restart changes nothing.
      const outranks = ([name, claim]: [string, Claim]) =>
        compareText(created, claim.created) ||
        Number(holder === name) - Number(holder === owner) ||
        Number(firstVersion - claim.firstVersion);
      return (
        others.find((other) => other[1].namespaces.has(namespace) && outranks(other) > 0)?.[0] ??
        (waiting ? UNKNOWN_RIVAL : undefined)
      );
    };
  }

  has(object: WorkloadPullSecret): boolean {
    return this.#claims.has(nameOf(object));
  }

  withdraw(object: WorkloadPullSecret): void {
    const before = this.#claims.get(nameOf(object));
    this.#claims.delete(nameOf(object));
    this.#tell(nameOf(object), [before]);
  }

  #tell(owner: string, changed: (Claim | undefined)[]): void {
    for (const [name, other] of this.#claims) {
      const overlaps = changed.some(
        (claim) => claim?.secretName === other.secretName && !claim.namespaces.isDisjointFrom(other.namespaces),
      );
      if (name !== owner && (other.waiting || overlaps)) other.wake();
    }
  }
}
