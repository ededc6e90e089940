import type { OwnerReference } from '../../base/resource.ts';
import { TemplateError } from '../../base/template.ts';
import { type Problem, ProblemError, problemOf, secretSubject } from '../../controller/problem.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { type Bundle, secretData } from './bundle.ts';
import { describeKey } from './keys.ts';
import { createOnce, isOurs, MARKS, markOf } from './marks.ts';
import { bootstrapSecretName, bundleSecretNames, clusterSecretName } from './names.ts';
import { falseOwner, lookUpOwner, ownerProblem } from './owner.ts';
import { type Derivation, derivations, disagreement, textIn } from './plan-derived.ts';
import type { Secrets } from './profiles.ts';
import type { SecretBundle } from './schema.ts';
import { readTalosconfig, renewalTime, TALOSCONFIG_KEY } from './talosconfig.ts';

export interface DerivedPass {
  client: Client;
  object: SecretBundle;
  bundle: Bundle;
  secrets: Secrets;
  /** The names that could not be read. */
  unknown: Set<string>;
  now: number;
}

/** Keeps the Secrets that are made from a bundle. */
export async function keepDerived(
  pass: DerivedPass,
): Promise<{ problems: Problem[]; collected: string[] }> {
  const { object, secrets, unknown } = pass;
  const problems: Problem[] = [];
  const collected: string[] = [];
  for (const derivation of derivations(object, pass.bundle)) {
    const { name, ownerRef } = derivation;
    if (unknown.has(name)) continue;
    const subject = secretSubject({ namespace: object.metadata.namespace, name });
    try {
      const id = `${name}/${ownerRef?.uid}`;
      if (ownerRef && !secrets.has(name) && (await wentWithOwner(id, ownerRef, pass))) {
        collected.push(id);
        continue;
      }
      const secret = secrets.get(name) ?? (await create(derivation, pass));
      secrets.set(name, secret);
      const problem = disagreement(derivation, secret);
      if (problem) problems.push(problem);
    } catch (error) {
      problems.push(
        error instanceof TemplateError
          ? { subject, reason: 'InvalidSpec', message: error.message }
          : problemOf(subject, 'write it', error),
      );
    }
  }
  return { problems, collected };
}

/** For a missing Secret with an owner of its own. If that one is false, it throws. */
async function wentWithOwner(
  id: string,
  owner: OwnerReference,
  { client, object }: DerivedPass,
): Promise<boolean> {
  if (object.status?.collected?.includes(id)) return true;
  const state = await lookUpOwner(client, object, owner);
  if (state === 'there' || state === 'gone') return state === 'gone';
  throw new ProblemError(falseOwner(owner, state));
}

async function create(
  { name, ownerRef, make }: Derivation,
  { client, object, bundle, secrets, now }: DerivedPass,
): Promise<Secret> {
  const owners = ownerRef ? [ownerRef] : ownersAfterRestore(object, secrets);
  const problem = !owners && (await ownerProblem(client, object, object.spec.ownerRef));
  if (problem) throw new ProblemError(problem);
  const annotations = { [MARKS.fingerprint]: bundle.fingerprint };
  const data = await make(now);
  return await createOnce(client, object, { name, ownerRef, owners, annotations, data });
}

/**
 * A restore or a move gives the owner a new UID, and the spec keeps the old one: Kubernetes would
 * delete a Secret that named that. The bundle's own Secret shows what became of the reference.
 */
export function ownersAfterRestore(
  object: SecretBundle,
  secrets: Secrets,
): OwnerReference[] | undefined {
  const { ownerRef } = object.spec;
  const witness = bundleSecretNames(object)
    .map((name) => secrets.get(name))
    .find((secret) => markOf(secret, 'ownerUid') === ownerRef?.uid);
  if (!ownerRef || !witness) return undefined;
  return (witness.metadata.ownerReferences ?? [])
    .filter(({ kind, name }) => kind === ownerRef.kind && name === ownerRef.name)
    .map(({ uid }) => ({ ...ownerRef, uid }));
}

/**
 * Renews the talosconfig's client certificate if it is ours and due. Returns what is known of the
 * certificate.
 */
export async function renewTalosconfig({ client, object, bundle, secrets, now }: DerivedPass) {
  const secret = secrets.get(clusterSecretName(object, 'talosconfig'));
  const os = bundle.authorities.get('os');
  if (object.spec.profile !== 'Talos' || !secret || !os) return undefined;
  let config = readTalosconfig(textIn(secret, TALOSCONFIG_KEY), os);
  if (config && isOurs(secret, object) && now >= renewalTime(config.certificate)) {
    const text = (await config.renewed(now)).reveal();
    const { name, resourceVersion } = secret.metadata;
    const data = secretData({ [TALOSCONFIG_KEY]: text }).reveal();
    const patch = { metadata: { resourceVersion }, data };
    secrets.set(name, await client.patch(SECRETS, secret.metadata, patch));
    config = readTalosconfig(text, os);
  }
  return config && describeKey(TALOSCONFIG_KEY, config.certificate);
}

/** The Secrets of ours whose owner is not the spec's, each with the one that it should have. */
export function ownerChanges(object: SecretBundle, secrets: Secrets) {
  return [...secrets].flatMap(([name, secret]) => {
    const entry = object.spec.bootstrapData?.find((one) => bootstrapSecretName(one.name) === name);
    const wanted = entry?.ownerRef ?? object.spec.ownerRef;
    const differs = isOurs(secret, object) && markOf(secret, 'ownerUid') !== wanted?.uid;
    return differs ? { secret, wanted } : [];
  });
}

/** Follows a changed `ownerRef`, and leaves any owner that someone else added. */
export async function syncOwner(
  client: Client,
  secret: Secret,
  wanted: OwnerReference | undefined,
): Promise<void> {
  const given = markOf(secret, 'ownerUid');
  const { resourceVersion, ownerReferences = [] } = secret.metadata;
  const others = ownerReferences.filter(({ uid }) => uid !== given && uid !== wanted?.uid);
  const metadata = {
    resourceVersion,
    ownerReferences: wanted ? [...others, wanted] : others,
    annotations: { [MARKS.ownerUid]: wanted?.uid ?? null },
  };
  await client.patch(SECRETS, secret.metadata, { metadata });
}
