import { type Copier, copiersOn } from '../../api/copiers.ts';
import { locationOf } from '../../api/copies.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { readManifests } from '../../base/manifest-files.ts';
import type { Ref } from '../../base/resource.ts';
import { count, printable } from '../../base/text.ts';
import { refuseUnrendered } from '../../base/unrendered.ts';
import type { Format } from '../../delivery/drivers/copy/format.ts';
import { liveTargets } from '../../delivery/live-targets.ts';
import { KINDS } from '../../kinds/index.ts';
import type { Client } from '../../kube/client.ts';
import { dataResource } from '../../kube/config-maps.ts';
import { unlessStatus } from '../../kube/refusals.ts';
import { checkedObject, declarationOf } from '../../rbac/checked-object.ts';
import {
  type Adoption,
  type AdoptOptions,
  adopt,
  allowedObject,
  emptyAdoption,
} from '../../tools/migration/adopt.ts';
import { stillRunningIn } from '../../tools/migration/running.ts';
import { type ClusterFlags, connect } from '../cluster.ts';
import { DECLARATIONS } from '../declarations.ts';
import { objectNamed } from '../object-named.ts';
import type { OutputFlags } from '../options.ts';
import { fail, print, printJson, remark, warn } from '../output.ts';

interface Flags extends ClusterFlags, OutputFlags, AdoptOptions {
  filename?: string[];
  all?: boolean;
  namespace?: string;
  timeout: number;
}

/** An object that is to adopt its targets. */
interface Chosen {
  format: Format;
  ref: Ref;
}

const FORMATS = await Promise.all(KINDS.flatMap((kind) => kind.format?.() ?? []));
const ABLE = FORMATS.map(({ resource }) => resource.kind)
  .toSorted()
  .join(' or a ');

const formatOf = (kind: string) => FORMATS.find(({ resource }) => resource.kind === kind);

function named(target: string, flags: Flags): Chosen[] {
  const format = formatOf(objectNamed(target, flags).kind.resource.kind);
  if (!format) throw new InputError(`only a ${ABLE} can adopt`);
  return [{ format, ref: { name: target.slice(target.indexOf('/') + 1) } }];
}

/** The files only name the objects. What they adopt follows from their specs in the cluster. */
async function inFiles(paths: string[]): Promise<Chosen[]> {
  const found = await readManifests(paths, warn);
  refuseUnrendered(
    found,
    found.filter(({ object }) => formatOf(object.kind)),
  );
  const chosen = found.flatMap((one) => {
    const [declared, format] = [declarationOf(one, DECLARATIONS), formatOf(one.object.kind)];
    return declared && format ? { format, ref: checkedObject(one, declared.kind).metadata } : [];
  });
  if (chosen.length === 0)
    throw new InputError(`found no object in those files that can adopt; only a ${ABLE} can`);
  return chosen;
}

async function inNamespace(client: Client, namespace: string): Promise<Chosen[]> {
  const lists = FORMATS.map(async (format) => {
    const objects = await unlessStatus(client.list(format.resource, { namespace }), 404);
    return (objects ?? []).map(({ metadata }) => ({ format, ref: metadata }));
  });
  const chosen = (await Promise.all(lists)).flat();
  if (chosen.length === 0)
    throw new Error(`no object in ${namespace} can adopt; name another namespace with -n`);
  return chosen;
}

/** Returns the copiers that had marked its targets. */
async function adoptFor(client: Client, { format, ref }: Chosen, flags: Flags, result: Adoption) {
  const object = await allowedObject(client, format.resource, ref, flags.timeout);
  const { kind, name } = format.copy(object);
  const { list } = await liveTargets(object, client);
  const targets = await list(dataResource(kind), { name, large: true });
  await adopt(client, { format, object, targets }, flags, result);
  return targets.flatMap(copiersOn);
}

export async function adoptTargets(flags: Flags, target: string | undefined): Promise<void> {
  if (!target === !(flags.filename ?? flags.all))
    throw new InputError('name the objects in one way: KIND/NAME, -f FILE or --all');
  const given = target ? named(target, flags) : flags.filename && (await inFiles(flags.filename));
  using client = await connect(flags);
  const namespace = flags.namespace ?? client.config.namespace;
  const result = emptyAdoption();
  const copiers: Copier[][] = [];
  // In turn, so that of two objects that copy onto each other the second sees what the first did.
  for (const {
    format,
    ref: { name, namespace: home = namespace },
  } of given ?? (await inNamespace(client, namespace))) {
    const ref = { name, namespace: home };
    try {
      copiers.push(await adoptFor(client, { format, ref }, flags, result));
    } catch (error) {
      if (target) throw error;
      const { kind } = format.resource;
      result.left.push({ target: locationOf({ ...ref, kind }), reason: messageOf(error) });
    }
  }
  report(result, flags);
  for (const line of await stillRunningIn(client, copiers.flat())) warn(line);
}

function report(result: Adoption, { output, dryRun }: Flags): void {
  if (result.left.length > 0) fail();
  if (output === 'json') return printJson(result);
  const verb = (done: string, would: string) => (dryRun ? `would ${would}` : done);
  const overwritten = new Set(result.overwritten);
  const removed = new Map(result.removed.map(({ target, marks }) => [target, marks.join(', ')]));
  for (const target of result.adopted) {
    print(`${verb('adopted', 'adopt')} ${target}`);
    if (overwritten.has(target))
      print(`  ${verb('overwrote', 'overwrite')} the content of ${target}`);
    if (removed.has(target))
      print(printable(`  ${verb('removed', 'remove')} ${removed.get(target)}`));
  }
  for (const { target, reason } of result.left) print(printable(`left ${target}: ${reason}`));
  for (const { target, message } of result.advice) warn(`${target}: ${message}`);
  remark(
    `${verb('adopted', 'adopt')} ${count(result.adopted.length, 'target')}, and left ${result.left.length}`,
  );
}
