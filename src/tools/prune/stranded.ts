import pLimit from 'p-limit';
import { locationOf } from '../../api/copies.ts';
import { type Install, serves } from '../../api/install.ts';
import { isOpenEnded } from '../../api/namespace-choice.ts';
import {
  type CopyName,
  type Placement,
  placementKey,
  recordedPlacements,
  specPlacements,
} from '../../api/placements.ts';
import type { TargetingObject } from '../../api/schema.ts';
import {
  ALL,
  attachmentKey,
  choosesAccount,
  listedNamespaces,
  selectsNamespace,
} from '../../api/targets.ts';
import { ownerName } from '../../base/resource.ts';
import { firstFew } from '../../base/text.ts';
import { refersTo } from '../../delivery/accounts.ts';
import { type Target, targetOf } from '../../delivery/change.ts';
import type { DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import type { Leftover } from './leftover.ts';
import type { Owners } from './owners.ts';

/** An object whose earlier specs have left something that the controller can no longer reach. */
export interface Stranded {
  kind: DescribedKind;
  object: TargetingObject;
  owner: string;
  /** What the present spec calls its copies. */
  copy: CopyName;
  /** The placements that it has left. Anyone who may edit the object can add to these. */
  earlier: Placement[];
}

export interface Made {
  copies: Leftover[];
  references: Leftover[];
}

/** What is held or suspended waits for a person's decision, which `prune` must not make for them. */
export function strandedAmong({ served }: Owners, install: Install): Stranded[] {
  return served.flatMap(({ kind, object: found }) => {
    const object = found as TargetingObject;
    const { metadata, spec, status } = object;
    if (!kind.copyName || !status?.strandedPlacements || status.held?.length) return [];
    if (spec.suspend || status.observedGeneration !== metadata.generation) return [];
    if (status.controllerNamespace !== install.namespace) return [];
    const copy = kind.copyName(object);
    const present = specPlacements(object, copy, {
      ...install,
      namespaces: status.servedNamespaces,
    });
    const wanted = new Set(present.map(placementKey));
    const earlier = recordedPlacements(object).filter((one) => !wanted.has(placementKey(one)));
    return { kind, object, owner: ownerName(kind.resource, object), copy, earlier };
  });
}

/**
 * What stands at the earlier placements, names the object as its owner, and is not wanted now. The
 * record says only where to look. `detached` are the references to a copy that is still wanted.
 */
export async function leftBy(
  client: Client,
  stranded: Stranded,
  made: Made,
): Promise<Made & { detached: Leftover[] }> {
  const { kind, object, owner, copy: present } = stranded;
  const own = (all: Leftover[]) => all.filter((one) => one.owner === owner);
  const [copies, references] = [own(made.copies), own(made.references)];
  const chosen = await chosenAmong(client, object, [...copies, ...references]);
  const isChosen = ({ namespace }: Target) => chosen.has(namespace);
  const byNamespace = Map.groupBy(stranded.earlier, ({ namespace }) => namespace);
  const placed = (leftover: Leftover) => {
    const nearby = [leftover.target.namespace ?? '', ALL].flatMap(
      (at) => byNamespace.get(at) ?? [],
    );
    const placements = nearby.filter((placement) => standsAt(leftover, placement, kind));
    return placements.length > 0 ? [{ ...leftover, placements }] : [];
  };
  const now = { ...present, accounts: object.spec.attachTo ?? [], namespace: ALL };
  const isWanted = (leftover: Leftover) =>
    isChosen(leftover.target) && standsAt(leftover, now, kind);
  const wanted = new Set(copies.filter(isWanted).map(({ target }) => locationOf(target)));
  const unwanted = references.filter((one) => !isWanted(one)).flatMap(placed);

  // A renamed copy goes on serving until the new one is there, and the accounts have moved to it.
  const unmoved = new Set(
    unwanted
      .filter(({ target, removal }) => {
        const refers = removal.action === 'detach' && removal.account.imagePullSecrets;
        return choosesAccount(object, target.name) && !refersTo(refers || [], present.name);
      })
      .map(({ target }) => target.namespace),
  );
  const awaitsSuccessor = ({ target }: Leftover) =>
    !kind.accountOf &&
    isChosen(target) &&
    (unmoved.has(target.namespace) ||
      !wanted.has(locationOf({ ...present, namespace: target.namespace })));

  // The controller would leave these too: what may be a clone, and the object's own source.
  const sources = new Set(kind.sourceKind ? [] : kind.sources(object).map(locationOf));
  const going = copies
    .filter((one) => !one.kept && !isWanted(one) && !sources.has(locationOf(one.target)))
    .flatMap(placed);
  const kept = `${present.name} has not taken its place yet`;
  const { detached = [], others = [] } = Object.groupBy(unwanted, ({ target, removal }) => {
    const name = removal.action === 'detach' ? removal.edit.secretName : '';
    return wanted.has(locationOf({ namespace: target.namespace, name })) ? 'detached' : 'others';
  });
  return {
    copies: going.map((one) => (awaitsSuccessor(one) ? { ...one, kept } : one)),
    references: others,
    detached,
  };
}

/** Whether a copy or a reference is of this placement, whatever their namespaces. */
function standsAt(
  { target, removal }: Leftover,
  { kind = 'Secret', name, accounts }: CopyName & Pick<Placement, 'accounts'>,
  { accountOf }: DescribedKind,
): boolean {
  const covers = (account: string) => accounts.includes(ALL) || accounts.includes(account);
  if (removal.action === 'detach')
    return covers(target.name) && (!!accountOf || removal.edit.annotation === attachmentKey(name));
  if (removal.action === 'delete' && accountOf) return covers(accountOf(removal.object));
  return target.kind === kind && target.name === name;
}

/** The namespaces of these that the present spec chooses. */
async function chosenAmong(client: Client, object: TargetingObject, found: Leftover[]) {
  const chosen = new Set<string | undefined>(listedNamespaces(object));
  if (!isOpenEnded(object.spec.namespaces)) return chosen;
  const served = object.status?.servedNamespaces;
  const open = new Set(found.map(({ target }) => target.namespace ?? '')).difference(chosen);
  await pLimit(16).map(open, async (name) => {
    if (served && !served.includes(name)) return;
    const namespace = await client.get(NAMESPACES, { name }, true);
    if (namespace && selectsNamespace(object, namespace)) chosen.add(name);
  });
  return chosen;
}

/** The entries in the object's record that can go once these copies have, and those that cannot. */
export function recordsOf(stranded: Stranded, copies: Leftover[], install: Install): Leftover[] {
  const { kind, object, owner, earlier } = stranded;
  const occupied = new Set(copies.flatMap(({ kept, placements = [] }) => (kept ? placements : [])));
  const { clear, unseen } = Object.groupBy(
    earlier.filter((placement) => !occupied.has(placement)),
    ({ namespace }) => (serves(install, namespace) ? 'clear' : 'unseen'),
  );
  const record = (placements: Placement[]): Leftover => ({
    owner,
    what: 'record',
    target: targetOf(kind.resource.kind, object.metadata),
    removal: { action: 'forget', resource: kind.resource, object, placements },
    placements,
  });
  const where = new Set(
    unseen?.map(({ namespace }) => (namespace === ALL ? 'every namespace' : namespace)),
  );
  const kept = `--namespaces does not include ${firstFew(where, where.size)}`;
  return [...(clear ? [record(clear)] : []), ...(unseen ? [{ ...record(unseen), kept }] : [])];
}
