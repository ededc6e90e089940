import { locationOf } from '../../../api/copies.ts';
import { ANNOTATIONS } from '../../../api/names.ts';
import { copyNameOf, specPlacements } from '../../../api/placements.ts';
import type { TargetingObject } from '../../../api/schema.ts';
import { attachmentKey, choosesAccount } from '../../../api/targets.ts';
import { count } from '../../../base/text.ts';
import { dataResource } from '../../../kube/config-maps.ts';
import type { Retention } from '../../../sources/retain.ts';
import { firstExpiryOf } from '../../../sources/source.ts';
import { editAccount } from '../../accounts.ts';
import { namespaceTarget, targetOf } from '../../change.ts';
import type { Content } from '../../copies.ts';
import type { Context, Delivery, Driver } from '../../driver.ts';
import { applySecret } from '../../owned-secret.ts';
import { withNamespaces } from '../namespaces.ts';
import { writeWorkload } from '../roll.ts';
import { wavesFor } from '../waves.ts';
import { stateWishes } from '../wishes.ts';
import type { Format } from './format.ts';
import type { Inputs, Write } from './inputs.ts';
import { adoptionError } from './others.ts';
import { LIST_PACING, OwedRestarts } from './owed-restarts.ts';
import { planTarget } from './plan.ts';
import { unprovenAmong } from './stage.ts';
import { type Watched, watchCopies } from './watch.ts';

/** The delivery of a kind that keeps a copy in each of its namespaces. */
export function copying<T extends TargetingObject, C>(format: Format<T, C>): Delivery<T, C, Write> {
  return {
    resource: format.resource,
    sources: format.sources,
    brake: { noun: 'namespaces', matched: ({ status }) => status?.matchedNamespaces },
    claim: (object) => copyNameOf(format.copy(object)),
    driver: (context) => driver(context, format),
  };
}

function driver<T extends TargetingObject, C>(
  context: Context,
  format: Format<T, C>,
): Driver<T, C, Write> {
  const { cluster } = context;
  const owed = new OwedRestarts(context);
  const delivered = new Map<string, Content | undefined>();
  let lastWanted: Content | undefined;

  return async (object, content) => {
    const copy = copyNameOf(format.copy(object));
    const placements = specPlacements(object, copy, cluster.install);
    const watched = await watchCopies(context, object, placements, format.restarts?.(object) ?? []);
    const render = format.render(content, object);
    const fresh = render(undefined);
    const wanted = typeof fresh === 'string' ? undefined : fresh.content;
    const servesItself = format.servesItself?.(object);
    const source = content.sources.find(
      ({ ref }) =>
        servesItself && locationOf(ref) === locationOf({ ...copy, namespace: ref.namespace }),
    );
    const restarts = await owed.listFor(object, watched, copy, wanted, source?.ref.namespace);
    const inputs: Inputs = {
      ...inputsOf(context, object, content, watched),
      adoptFrom: format.adoptFrom?.(object),
      copy,
      render,
      restarts,
      delivered,
      servesItself,
    };
    rememberCopies(delivered, inputs, watched, lastWanted);
    lastWanted = wanted;
    inputs.waves = object.spec.waves && {
      count: object.spec.waves.length,
      of: watched.namespaces.waveOf,
      holdsUnproven: unprovenAmong(delivered, watched.namespaces.waveOf),
      isBehind: (...question) => cluster.restarts.isBehind(...question),
    };
    if (restarts && source && restarts.atSource?.revision === restarts.record.revision)
      delivered.set(source.ref.namespace, wanted);
    await stateWishes(
      context,
      (namespace) =>
        !!wanted &&
        inputs.stateOf(namespace) === 'chosen' &&
        inputs.copies.covers({ ...copy, namespace }),
    );
    return {
      placements: watched.placements,
      due: watched.namespaces.due,
      pacing: LIST_PACING,
      waves: await wavesFor(cluster, object, content, wanted?.digest),
      targets: () => targetsOf(watched, !!object.spec.waves),
      plan: (target, wasInOrder) => planTarget(target, inputs, wasInOrder),
      async write(write) {
        if (write.action === 'roll' && !(await owed.prepareRoll(write.workload))) return 'outdated';
        if (write.action === 'roll' || write.action === 'annotate')
          return await writeWorkload(cluster, watched.workloads, write);
        if (write.action !== 'accept') return await writeCopy(write, watched, delivered);
        owed.accept(write.record);
        delivered.set(write.namespace, write.content);
        watched.touchNamespace(write.namespace);
      },
      summarize(totals) {
        if (inputs.restarts && totals.count('owed') === 0) owed.settle();
        const matchedNamespaces = totals.count('matchedNamespaces');
        const deliveredNamespaces = totals.count('deliveredNamespaces');
        return withNamespaces(context, object, watched.namespaces, {
          problems: render.problems ?? [],
          summary: `copied to ${count(deliveredNamespaces, 'namespace')}`,
          lagging: matchedNamespaces - deliveredNamespaces,
          status: { matchedNamespaces, deliveredNamespaces },
        });
      },
    };
  };
}

function inputsOf(
  { owner, cluster }: Context,
  object: TargetingObject,
  { sources }: Retention<unknown>,
  { placements, namespaces, copiesOf, accounts, workloads }: Watched,
): Omit<Inputs, 'copy' | 'render' | 'delivered'> {
  const names = placements.map(({ placement }) => copyNameOf(placement));
  return {
    owner,
    names: [...new Map(names.map((one) => [`${one.kind}/${one.name}`, one])).values()],
    sourceRefs: sources.map(({ ref }) => ref),
    sources: new Set(sources.map(({ ref }) => locationOf(ref))),
    upstream: new Set(sources.flatMap(({ via = [] }) => via)),
    stateOf: namespaces.stateOf,
    choosesAccount: (name) => choosesAccount(object, name),
    copies: {
      covers: (ref) => copiesOf(ref.kind).covers(ref),
      get: (ref) => copiesOf(ref.kind).get(ref),
    },
    accounts,
    workloads,
    expires: firstExpiryOf(sources) < Infinity,
    isAttached: (namespace, name) =>
      Iterator.from(accounts.inNamespace(namespace)).some(
        ({ metadata }) => metadata.annotations?.[attachmentKey(name)] === owner,
      ),
    rival: (namespace) => cluster.claims.rival(owner, namespace),
    now: cluster.now,
  };
}

/**
 * Notes the copies that are seen for the first time, and forgets those that are gone. One that has
 * what was last wanted counts as delivered even if the answer to that write was lost, or it would
 * be "repaired" to the content before.
 */
export function rememberCopies(
  delivered: Map<string, Content | undefined>,
  { copy, owner, copies }: Inputs,
  { copiesOf }: Watched,
  lastWanted: Content | undefined,
): void {
  for (const namespace of delivered.keys())
    if (!copies.get({ ...copy, namespace })) delivered.delete(namespace);
  for (const { metadata, ...found } of copiesOf(copy.kind).values()) {
    const { namespace = '', name } = metadata;
    if (name !== copy.name || found.owner !== owner) continue;
    if (!delivered.has(namespace) || found.content === lastWanted)
      delivered.set(namespace, found.content);
  }
}

function* targetsOf(
  { namespaces, copiesOf, accounts, listed, workloads, concerns }: Watched,
  waves: boolean,
) {
  for (const namespace of namespaces.candidates()) {
    if (namespaces.stateOf(namespace) === 'unchosen') continue;
    yield namespaceTarget(namespace);
    for (const workload of listed) yield { ...workload, namespace };
    if (waves) yield* workloads.inNamespace(namespace);
  }
  for (const kind of ['Secret', 'ConfigMap'])
    for (const { metadata } of copiesOf(kind).values())
      yield namespaceTarget(metadata.namespace ?? '');
  for (const { metadata } of accounts.filter(concerns)) yield targetOf('ServiceAccount', metadata);
}

async function writeCopy(
  write: Exclude<Write, { action: 'roll' | 'annotate' | 'accept' }>,
  { client, copiesOf, accounts }: Watched,
  delivered: Map<string, Content | undefined>,
): Promise<void> {
  if (write.action === 'edit')
    return await editAccount(client, accounts, write.account, write.edit);
  if (write.action === 'delete')
    return await applySecret(client, write, copiesOf(write.existing.kind));
  if (write.action !== 'unmark') {
    const { ref } = write.wanted;
    await applySecret(client, write, copiesOf(ref.kind)).catch((error: unknown) => {
      throw write.wanted.annotations?.[ANNOTATIONS.adoptedFrom] ? adoptionError(ref, error) : error;
    });
    delivered.set(ref.namespace ?? '', copiesOf(ref.kind).get(ref)?.content);
    return;
  }
  const { kind, metadata } = write.existing;
  const annotations = { [ANNOTATIONS.restart]: null };
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations } };
  copiesOf(kind).record(await client.patch(dataResource(kind), metadata, patch));
}
