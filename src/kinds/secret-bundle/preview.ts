import { secretSubject } from '../../controller/problem.ts';
import type { Runtime } from '../../controller/runtime.ts';
import type { Preview } from '../../delivery/runner.ts';
import { SECRETS } from '../../kube/resources.ts';
import { gather } from './gather.ts';
import { allSecretNames } from './names.ts';
import { ownerProblem } from './owner.ts';
import { derivations, disagreement } from './plan-derived.ts';
import type { Secrets } from './profiles.ts';
import { ownerChanges, ownersAfterRestore } from './reconcile-derived.ts';
import { missingItems } from './reconcile-items.ts';
import type { SecretBundle } from './schema.ts';

/** For `keyward diff`. A bundle only ever gains Secrets and items. */
export async function previewBundle(
  { client, now }: Runtime,
  object: SecretBundle,
): Promise<Preview> {
  const { namespace, name } = object.metadata;
  const names = allSecretNames(object);
  const secrets: Secrets = new Map();
  for (const one of names) {
    const secret = await client.get(SECRETS, { namespace, name: one });
    if (secret) secrets.set(one, secret);
  }
  const { verdict, bundle } = gather(object, secrets, now());
  if (verdict.action === 'lost') {
    const subject = secretSubject(object.metadata);
    return { changes: [], problems: [{ subject, reason: 'BundleLost', message: verdict.message }] };
  }

  const isMissing = names.some((one) => !secrets.has(one)) && !ownersAfterRestore(object, secrets);
  const owners = new Set([
    ...(isMissing ? [object.spec.ownerRef] : []),
    ...ownerChanges(object, secrets).map(({ wanted }) => wanted),
  ]);
  const ofOwners = await Promise.all([...owners].map((one) => ownerProblem(client, object, one)));
  const ofDerived = (bundle ? derivations(object, bundle) : []).map((derivation) => {
    const secret = secrets.get(derivation.name);
    return secret && disagreement(derivation, secret);
  });
  const problems = [...ofOwners, ...ofDerived].filter((problem) => problem !== undefined);
  if (verdict.action === 'generate' && ofOwners.some(Boolean)) return { changes: [], problems };

  const changes: Preview['changes'] = [];
  const tell = (effect: 'create' | 'update', secret: string) =>
    changes.push({ effect, target: { kind: 'Secret', namespace, name: secret } });
  const collected = (one: string) =>
    object.status?.collected?.some((id) => id.startsWith(`${one}/`));
  for (const one of names) if (!secrets.has(one) && !collected(one)) tell('create', one);
  const custom = object.spec.profile === 'Custom' && secrets.get(name);
  if (custom && missingItems(object, custom).length > 0) tell('update', name);
  return { changes, problems };
}
