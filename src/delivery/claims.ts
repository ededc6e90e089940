import type { CopyName } from '../api/placements.ts';
import type { ReportedObject } from '../api/schema.ts';
import { compareText } from '../base/text.ts';
import { SECOND, waitAtMost } from '../base/time.ts';

/** How long a new copy waits for an object that may want its name and has not been looked at. */
const PATIENCE = 5 * SECOND;

/** What an object says of the name that it claims, for any one namespace. */
export interface Wishes {
  /** Whether it would write there now. One that lacks its grants or its sources would not. */
  wants(namespace: string): boolean;
  /** Whether it has had its copy there. */
  served(namespace: string): boolean;
}

interface Claim {
  name: string;
  created: string;
  /** Its version when it was first seen. Creation times are in whole seconds, and this breaks a tie. */
  firstVersion: bigint;
  /** Whether an earlier controller had found the name taken, so that the copy was another's. */
  wasRefused: boolean;
  wishes?: Wishes;
  stated: PromiseWithResolvers<void>;
}

const compareClaims = (a: Claim, b: Claim) =>
  Number(a.wasRefused) - Number(b.wasRefused) ||
  compareText(a.created, b.created) ||
  Number(a.firstVersion - b.firstVersion);

/**
 * Settles which object, of whatever kind, creates a Secret or ConfigMap that several want: the one
 * that had it there before, or else the oldest. One that exists stays with the object that it names.
 */
export class Claims {
  readonly #byOwner = new Map<string, Claim>();
  readonly #byName = new Map<string, Map<string, Claim>>();

  /** To be called as soon as an object is known, and again when it changes. */
  expect(owner: string, { metadata, status }: ReportedObject, claimed: CopyName): void {
    const name = `${claimed.kind ?? 'Secret'}/${claimed.name}`;
    const created = metadata.creationTimestamp ?? new Date().toISOString();
    const known = this.#byOwner.get(owner);
    if (known?.name === name && known.created === created) return;
    this.drop(owner);
    const wasRefused = !!status?.failures?.some(({ reason }) => reason === 'Conflict');
    const firstVersion = BigInt(metadata.resourceVersion ?? 0);
    const stated = Promise.withResolvers<void>();
    const claim = { name, created, firstVersion, wasRefused, stated };
    this.#byOwner.set(owner, claim);
    this.#byName.set(name, (this.#byName.get(name) ?? new Map<string, Claim>()).set(owner, claim));
  }

  drop(owner: string): void {
    const claim = this.#byOwner.get(owner);
    if (!claim) return;
    claim.stated.resolve();
    this.#byOwner.delete(owner);
    this.#byName.get(claim.name)?.delete(owner);
    if (this.#byName.get(claim.name)?.size === 0) this.#byName.delete(claim.name);
  }

  /** Says where an object wants its name, and waits until the older ones have said so too. */
  async state(owner: string, wishes: Wishes): Promise<void> {
    const claim = this.#byOwner.get(owner);
    if (!claim) return;
    const isFirst = !claim.wishes;
    claim.wishes = wishes;
    claim.stated.resolve();
    if (!isFirst) return;
    const silent = this.#ranked(claim)
      .filter(([, other]) => !other.wishes && compareClaims(other, claim) <= 0)
      .map(([, other]) => other.stated.promise);
    if (silent.length > 0) await waitAtMost(PATIENCE, silent);
  }

  /** The object that comes before this one in a namespace where the name is free. */
  rival(owner: string, namespace: string): string | undefined {
    const claim = this.#byOwner.get(owner);
    if (!claim || this.#byName.get(claim.name)?.size === 1) return undefined;
    const wanting = this.#ranked(claim).filter(
      ([other, { wishes }]) => other === owner || wishes?.wants(namespace),
    );
    const [winner] =
      wanting.find(([, { wishes }]) => wishes?.served(namespace)) ?? wanting[0] ?? [];
    return winner === owner ? undefined : winner;
  }

  #ranked({ name }: Claim): [string, Claim][] {
    const claims = [...(this.#byName.get(name) ?? [])];
    return claims.toSorted(([, a], [, b]) => compareClaims(a, b));
  }
}
