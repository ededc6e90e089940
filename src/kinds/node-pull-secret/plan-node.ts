import type { Share } from '../../api/node-delivery.ts';
import { slotsFor } from '../../api/outputs.ts';
import { selects } from '../../api/selector.ts';
import { sameJson } from '../../base/json.ts';
import { SECOND } from '../../base/time.ts';
import { type Change, type Effect, nodeTarget, type Plan } from '../../delivery/change.ts';
import { firstExpiryOf } from '../../sources/source.ts';
import { type CachedSpec, isReported } from './cached-delivery.ts';
import type { Fleet, NodeState } from './fleet.ts';
import { judgeNode } from './node-status.ts';
import { planShare, type SharePlan } from './plan-share.ts';
import { planTrust } from './plan-trust.ts';
import { type Pool, whyWorse, whyWorseForOthers } from './pool.ts';
import { entriesOf, specOf } from './shares.ts';
import type { NodeWrite } from './write-delivery.ts';

/** The plan for one pool's share of a node. The other pools' shares stay as they are. */
export function planNode(
  pool: Pool,
  state: NodeState,
  fleet: Fleet,
  now: number,
): Plan<NodeWrite> | undefined {
  const selected = selects(pool.object.spec.nodeSelector, state.node.metadata.labels);
  const plan = planAs(selected, pool, state, fleet, now);
  if (!plan || selected || firstExpiryOf(pool.content.sources) === Infinity) return plan;
  // While the brake holds its withdrawal, a token on the node must not run out.
  const [renewal] = planAs(true, pool, state, fleet, now)?.changes ?? [];
  return { ...plan, meanwhile: renewal?.effect === 'update' ? renewal : undefined };
}

function planAs(
  selected: boolean,
  pool: Pool,
  state: NodeState,
  fleet: Fleet,
  now: number,
): Plan<NodeWrite> | undefined {
  const { node, delivery, shares } = state;
  const { metadata, spec } = pool.object;
  const present = shares.find((share) => share.pool === metadata.name);
  if (!selected && !present) return undefined;

  const others = shares.filter((share) => share !== present);
  // A probe that fails holds back sealing, and must not hold back a withdrawal.
  const seals = selected && spec.delivery === 'Sealed' && !fleet.policyUnconfirmed;
  const step =
    delivery && seals ? planTrust(delivery, fleet.witnessed.get(node.metadata.name)) : 'none';
  const publicKey = delivery?.status?.publicKey;
  const wanted = selected
    ? planShare(pool, {
        delivery,
        present,
        others: others.flatMap(({ sources }) => sources),
        digest: state.digest,
        maySeal:
          seals && (step === 'trust' || (!!publicKey && publicKey === delivery.spec.trustedKey)),
      })
    : undefined;

  const entries = entriesOf(delivery);
  const holds = !!present?.sources.some((slot) => entries.get(slot)?.digest);
  const planned = [...(wanted?.sources ?? [])];
  const next = specOf(
    wanted ? [...others, wanted.share] : others,
    new Map([...entries, ...planned.map(([slot, { entry }]) => [slot, entry] as const)]),
    delivery,
  );
  const progress = wanted && judgeNode(pool, state, wanted, next);
  if (state.rival) return { ...progress, changes: [] };
  const isInPlace = step === 'none' && sameJson(next, delivery?.spec);
  // A restored pool has no record of what it sent, so a node that is down may be so for its sake.
  const mayBeTheCause = holds && (isInPlace || !pool.object.status);
  const stage = progress && stageOf(pool, state, !!progress.counts?.delivered, mayBeTheCause);
  if (spec.suspend) return { ...progress, stage, holds, changes: planSuspension(state, present) };

  const toSeal = new Map(
    planned.flatMap(([slot, one]) => (one.toSeal ? [[slot, one.toSeal]] : [])),
  );
  const effect = effectOf(state, present, wanted, next);
  const change = changeOf({ state, spec: next, toSeal, step }, effect);
  // A write that takes one file away must not carry new content past its wave into the others.
  if (effect === 'update' || (effect === 'withdraw' && plannedDigests(wanted).length > 0))
    change.replaces = replacementOn(pool, state, present, wanted);
  // A node that moves from one pool to another must not be without a file in between.
  const waits = !selected && fleet.awaitsAnotherPool(state);
  const message = 'another pool has yet to take it over';
  return {
    ...progress,
    changes: isInPlace ? [] : [change],
    stage,
    holds,
    leftover: !selected,
    ...(waits && {
      waits,
      due: now + SECOND,
      problems: [{ subject: `node/${node.metadata.name}`, reason: 'Progressing', message }],
    }),
  };
}

function stageOf(
  { object: { spec }, isNotReady }: Pool,
  { node: { metadata }, delivery, silent }: NodeState,
  arrived: boolean,
  mayBeTheCause: boolean,
): Plan['stage'] {
  if (!spec.waves) return undefined;
  const index = spec.waves.findIndex(({ nodeSelector }) => selects(nodeSelector, metadata.labels));
  const failing = silent || !delivery?.status?.publicKey || isNotReady?.(metadata.name);
  return { wave: index < 0 ? spec.waves.length : index, behind: !arrived, failing, mayBeTheCause };
}

const digestsOf = (share: Share | undefined, { delivery }: NodeState) =>
  share?.sources.flatMap((slot) => entriesOf(delivery).get(slot)?.digest ?? []) ?? [];

const plannedDigests = (wanted: SharePlan | undefined) =>
  [...(wanted?.sources.values() ?? [])].flatMap(({ entry }) => entry.digest ?? []);

function replacementOn(
  pool: Pool,
  state: NodeState,
  present: Share | undefined,
  wanted: SharePlan | undefined,
): Change['replaces'] {
  const before = digestsOf(present, state);
  if (sameJson(before, plannedDigests(wanted))) return undefined;
  const others = state.shares.filter((share) => share !== present);
  const changes = (slot: string) =>
    wanted?.sources.get(slot)?.entry.digest !== entriesOf(state.delivery).get(slot)?.digest;
  const worse = whyWorse(pool.content) ?? whyWorseForOthers(pool, others, changes);
  // An agent that has lost its key cannot open what it was sent, and has nothing to keep.
  const { delivered = [] } = state.delivery?.status ?? {};
  const isEmpty = isReported(state.delivery) && !before.some((one) => delivered.includes(one));
  return isEmpty && !worse ? undefined : { worse };
}

/** The mark keeps the share on the node if the pool is deleted while it is suspended. */
function planSuspension(state: NodeState, present: Share | undefined): Change<NodeWrite>[] {
  if (!present || present.suspended) return [];
  const shares = state.shares.map((share) =>
    share === present ? { ...share, suspended: true } : share,
  );
  const spec = specOf(shares, entriesOf(state.delivery), state.delivery);
  return [changeOf({ state, spec }, 'note')];
}

function changeOf(write: NodeWrite, effect: Effect): Change<NodeWrite> {
  const { state, spec, toSeal, step } = write;
  const digests = spec.sources?.map(({ digest }) => digest);
  return {
    target: nodeTarget(state.node.metadata.name),
    effect,
    loses: effect === 'withdraw',
    write,
    action: 'write its NodeDelivery',
    // Two controllers with different keys undo each other's digests for ever, which must count as
    // one fight.
    intent: [spec.pools, digests, spec.image, step, effect].join(),
    size: toSeal?.values().reduce((sum, text) => sum + text.reveal().length, 0),
  };
}

/** What becomes of the logins that the node has for this pool's sake. */
function effectOf(
  state: NodeState,
  present: Share | undefined,
  wanted: SharePlan | undefined,
  next: CachedSpec,
): Effect {
  const { delivery } = state;
  const [before, after] = [digestsOf(present, state), plannedDigests(wanted)];
  if (!present || before.length === 0)
    return after.length > 0 || (wanted && !(delivery && present)) ? 'create' : 'note';

  const losesFile = present.outputs.some(
    (output) =>
      slotsFor(delivery?.spec ?? {}, output).length > 0 &&
      slotsFor(next, output).length === 0 &&
      !wanted?.share.outputs.includes(output),
  );
  if (after.length === 0 || losesFile) return 'withdraw';
  const shape = (share?: Share) => [share?.outputs.toSorted(), share?.image, share?.digest];
  const isSame =
    sameJson([before, shape(present)], [after, shape(wanted?.share)]) &&
    !wanted?.sources.values().some((one) => one.toSeal);
  return isSame ? 'note' : 'update';
}
