import type { Install } from '../../api/install.ts';
import { DESCRIBED_KINDS } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { findCopies, findReferences, spareCopies, spareReferences } from './deliveries.ts';
import { findGrants, findPolicies, spareRecent, unusedBounds } from './grants.ts';
import { spareLastCopies } from './last-copies.ts';
import type { Leftover } from './leftover.ts';
import { Owners } from './owners.ts';
import { findShares } from './pool-shares.ts';
import { leftBy, type Made, recordsOf, strandedAmong } from './stranded.ts';
import { spareUsedCopies } from './used-copies.ts';

export interface SurveyOptions {
  install: Install;
  /** Whether to remove what may still be needed, too. */
  force?: boolean;
  warn: (message: string) => void;
}

/**
 * Finds what deleted objects and earlier specs have left, in the order in which to remove it. It
 * throws if that cannot be read, so that nothing is removed on a partial view.
 */
export async function findLeftovers(client: Client, options: SurveyOptions): Promise<Leftover[]> {
  const { install, force, warn } = options;
  // What the objects of the features that were left out use must stay.
  const { kinds = [], otherKinds = [] } = Object.groupBy(DESCRIBED_KINDS, ({ feature }) =>
    install.features.includes(feature) ? 'kinds' : 'otherKinds',
  );
  const delivered = async (): Promise<Made> => ({
    references: await findReferences(client, install),
    copies: await findCopies(client, install, kinds),
  });
  const made = {
    ...(await delivered()),
    shares: await findShares(client, install),
    grants: await findGrants(client, install, [...kinds, ...otherKinds]),
    ...(await findPolicies(client, install, warn)),
  };
  // The objects are listed last, or what a new one has just made would seem to have no owner.
  const owners = await Owners.list(client, install, kinds, otherKinds);
  const orphans = (all: Leftover[]) => all.filter(({ owner }) => owners.isGone(owner));

  const stranded = strandedAmong(owners, install);
  const left = [];
  if (stranded.length > 0) {
    // Here the objects come first, or a place could be forgotten that was written to in between.
    const since = await delivered();
    for (const one of stranded) left.push(await leftBy(client, one, since));
  }

  let copies = spareCopies([...orphans(made.copies), ...left.flatMap((one) => one.copies)], owners);
  let shares = orphans(made.shares);
  let printed = orphans([...made.attaching, ...made.grants]);
  if (!force) {
    copies = await spareLastCopies(client, await spareUsedCopies(client, install, copies));
    shares = await spareLastCopies(client, shares);
    printed = spareRecent(printed, Date.now());
  }
  const references = [...orphans(made.references), ...left.flatMap((one) => one.references)];
  const grants = printed.filter(({ what }) => what === 'grant');
  const remainingGrants = [
    ...made.grants.filter(({ owner }) => !owners.isGone(owner)),
    ...grants.filter(({ kept }) => kept),
  ];
  return [
    ...printed.filter(({ what }) => what === 'policy'),
    ...left.flatMap(({ detached }) => detached),
    ...(await spareReferences(client, references, copies)),
    ...copies,
    ...shares,
    ...stranded.flatMap((one) => recordsOf(one, copies, install)),
    ...grants,
    ...unusedBounds(made.bounding, remainingGrants),
  ];
}
