import { type Install, needsExport } from '../api/install.ts';
import type { DeliveringObject } from '../api/schema.ts';
import { keyOf } from '../base/resource.ts';
import type { Retention } from '../sources/retain.ts';
import { LOSS_MEMORY } from './rules/memory.ts';

/** How many other namespaces took a source through an export, and how many of them lose it too. */
export interface OtherTakers {
  served: number;
  losing: number;
}

/**
 * Each object that takes a source through an export may have one target, which the brake would let
 * go. So one mistyped export would empty them all, unless they are counted together. That goes by
 * their statuses, and so gives the same answer after a restart.
 */
export class Takers {
  readonly #install: Install;
  readonly #kinds: (() => Iterable<DeliveringObject>)[] = [];

  constructor(install: Install) {
    this.#install = install;
  }

  /** Makes the objects of one kind known. */
  include(objects: () => Iterable<DeliveringObject>): void {
    this.#kinds.push(objects);
  }

  /** Nothing unless this object is losing a source whose export remains. */
  beside(object: DeliveringObject, content: Retention<unknown>): OtherTakers | undefined {
    const { sources, withdrawn, record } = content;
    const lost = sources.find(({ ref, hasExport }) => hasExport && withdrawn.includes(ref))?.ref;
    if (!lost) return undefined;
    const source = keyOf(lost);
    const lostAt = ({ withdrawals }: Pick<typeof record, 'withdrawals'>) =>
      Date.parse(withdrawals?.find((one) => one.source === source)?.since ?? '');

    const [served, losing] = [new Set<string | undefined>(), new Set<string | undefined>()];
    for (const other of this.#kinds.flatMap((objects) => [...objects()])) {
      const { metadata, status } = other;
      if (metadata.namespace === object.metadata.namespace) continue;
      if (!status?.sources?.includes(source) || !needsExport(this.#install, other, lost.namespace))
        continue;
      const apart = Math.abs(lostAt(status) - lostAt(record));
      // One that lost it at another time has no part in this.
      if (apart > LOSS_MEMORY) continue;
      served.add(metadata.namespace);
      if (apart <= LOSS_MEMORY) losing.add(metadata.namespace);
    }
    return { served: served.size, losing: losing.size };
  }
}
