import { hash } from 'node:crypto';

/** The same seed gives the same choices. */
export class Random {
  readonly #seed: number;
  #draws = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  below(n: number): number {
    return hash('sha256', `${this.#seed} ${this.#draws++}`, 'buffer').readUInt32BE() % n;
  }

  pick<T>(items: Iterable<T>): T {
    const all = [...items];
    return all[this.below(all.length)] as T;
  }
}
