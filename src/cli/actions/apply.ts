import pLimit from 'p-limit';
import type { Predecessor } from '../../api/copiers.ts';
import { type Install, serves } from '../../api/install.ts';
import type { ReportedObject } from '../../api/schema.ts';
import { selects } from '../../api/selector.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { type FoundObject, readManifests } from '../../base/manifest-files.ts';
import { type KubeObject, kubectlName } from '../../base/resource.ts';
import { count, firstFew, printable } from '../../base/text.ts';
import { kindNamed } from '../../kinds/described.ts';
import { kindsOf } from '../../kinds/index.ts';
import type { Client } from '../../kube/client.ts';
import { declarationOf } from '../../rbac/checked-object.ts';
import type { Granted } from '../../rbac/given-object.ts';
import { installLabels } from '../../rbac/labels.ts';
import { namesakesOf } from '../../tools/apply/namesakes.ts';
import { type Outcome, refusalsOf, writeGrants, writeObject } from '../../tools/apply/write.ts';
import { absentInstall, deployedSettings } from '../../tools/doctor/deployed.ts';
import { describe } from '../../tools/migration/mentions.ts';
import { at, stillRunningIn } from '../../tools/migration/running.ts';
import { waitFor } from '../../tools/status/wait.ts';
import { type ClusterFlags, connect } from '../cluster.ts';
import { DECLARATIONS } from '../declarations.ts';
import { installOf, type OutputFlags } from '../options.ts';
import { fail, print, printJson, remark, warn } from '../output.ts';
import { grantsOfAll, warnOfNotes } from './rbac.ts';

interface Flags extends Install, ClusterFlags, OutputFlags {
  filename: string[];
  dryRun?: boolean;
  allowNamesakes?: boolean;
  crossNamespace: boolean;
  defaultNamespace?: string;
  timeout: number;
}

/** One object as `apply -o json` prints it. Only one that was waited for has the last three. */
interface Applied {
  kind: string;
  name: string;
  namespace?: string;
  outcome: Outcome;
  grants: number;
  ready?: boolean;
  reason?: string;
  message?: string;
}

const nameOf = ({ resource, object }: Granted) => kubectlName(resource, object.metadata);

/** `wasGiven` tells a flag that the user typed from a default, which the Deployment overrules. */
export async function apply(typed: Flags, wasGiven: (flag: string) => boolean): Promise<void> {
  const found = await readManifests(typed.filename, warn);
  using client = await connect(typed);
  const deployed = Object.entries(await deployedSettings(client, typed.namespace));
  const flags = { ...typed, ...Object.fromEntries(deployed.filter(([flag]) => !wasGiven(flag))) };
  const objects = await grantsOfAll(found, { ...flags, attachAtAdmission: false }, client);
  if (objects.length === 0) throw new InputError('found no Keyward objects in those files');
  // The grants would go to whoever makes that account, with no policy to confine them.
  const absent = await absentInstall(client, flags.namespace);
  if (absent) throw new Error(`${absent.message}, so nothing was applied; ${absent.fix}`);
  warnOfOthers(found);
  warnOfNotes(objects);

  const objections = await objectionsTo(client, objects, flags);
  for (const objection of objections) remark(`keyward: ${objection}`);
  if (objections.length > 0) throw new Error('nothing was applied');
  for (const line of await stillRunningIn(client, objects.flatMap(predecessorOf))) warn(line);

  const items = await write(client, objects, flags);
  if (!flags.dryRun) await waitForAll(client, items, flags);
  if (flags.output === 'json') printJson({ items: [...items.values()] });
}

/** The grants in what `rbac --with-objects` has printed are made anew, and so are no loss. */
function warnOfOthers(found: FoundObject[]): void {
  const others = found
    .filter((one) => !declarationOf(one, DECLARATIONS))
    .filter(
      ({ object }) =>
        !selects(
          { matchLabels: installLabels() },
          at(object, 'metadata', 'labels') as Record<string, string>,
        ),
    )
    .map(describe);
  if (others.length > 0)
    warn(
      `passed over what is not Keyward's, and is for kubectl to apply: ${firstFew(others, others.length)}`,
    );
}

async function objectionsTo(client: Client, objects: Granted[], flags: Flags): Promise<string[]> {
  const install = installOf(flags);
  const unserved = objects.filter(
    ({ resource, object: { metadata } }) =>
      !serves(install, metadata.namespace ?? install.namespace) ||
      !kindsOf(install).some((kind) => kind.resource === resource),
  );
  if (unserved.length > 0)
    return unserved.map(
      (one) => `by its --features and --namespaces, this install does not serve ${nameOf(one)}`,
    );
  const refusals = await refusalsOf(client, objects);
  if (refusals.length > 0 || flags.allowNamesakes) return refusals;
  const namesakes = await namesakesOf(client, objects);
  if (namesakes.length === 0) return [];
  return [
    `a cluster-wide grant would let the controller read ${count(namesakes.length, 'Secret')} of someone else's: ${firstFew(namesakes, namesakes.length)}; give the copies another name, list spec.namespaces.names alone, or pass --allow-namesakes`,
  ];
}

const predecessorOf = ({ resource, given }: Granted): Predecessor | [] =>
  kindNamed(resource.plural).predecessor?.(given as KubeObject as ReportedObject) ?? [];

async function write(client: Client, objects: Granted[], { dryRun = false, output }: Flags) {
  const missing = await pLimit(4).map(objects, (one) => writeGrants(client, one, dryRun));
  const items = new Map<Granted, Applied>();
  for (const [index, one] of objects.entries()) {
    const absent = missing[index] ?? [];
    for (const namespace of absent)
      warn(`${nameOf(one)}: nothing is granted in ${namespace}; apply again once that exists`);
    const grants = one.manifests.filter(
      ({ metadata }) => !absent.includes(metadata.namespace ?? ''),
    ).length;
    const outcome = await writeObject(client, one, dryRun);
    const { name, namespace } = one.object.metadata;
    items.set(one, { kind: one.resource.kind, name, namespace, outcome, grants });
    if (output === 'text')
      print(
        `${nameOf(one)} ${outcome}, with ${count(grants, 'object')} for its grants${dryRun ? ' (dry run)' : ''}`,
      );
  }
  return items;
}

async function waitForAll(client: Client, items: Map<Granted, Applied>, flags: Flags) {
  const deadline = performance.now() + flags.timeout;
  const warnings = new Set<string>();
  await pLimit(8).map(items, async ([one, item]) => {
    // It is not meant to become Ready.
    if (at(one.given, 'spec').suspend) return;
    const { ready, reason, message } = await waitFor(
      client,
      kindNamed(one.resource.kind),
      one.object.metadata,
      {
        timeout: Math.max(0, Math.ceil(deadline - performance.now())),
        warn: (text) => warnings.add(text),
        progress: (text) => remark(`${nameOf(one)}: ${text}`),
      },
    ).catch((error: unknown) => ({
      ready: false,
      reason: 'RequestFailed',
      message: messageOf(error),
    }));
    Object.assign(item, { ready, reason, message });
    if (!ready) {
      remark(`keyward: ${nameOf(one)} is not ready: ${reason}: ${message}`);
      fail();
    } else if (flags.output === 'text') print(printable(`${nameOf(one)} is ready: ${message}`));
  });
  for (const warning of warnings) warn(warning);
}
