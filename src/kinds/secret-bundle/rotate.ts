import { SECRET_BUNDLES } from '../../api/kinds.ts';
import { own } from '../../base/json.ts';
import { keyOf, type Ref } from '../../base/resource.ts';
import { pathsIn } from '../../base/template.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { secretData } from './bundle.ts';
import { keysOf, parseSizes, previousKey } from './custom.ts';
import { gather } from './gather.ts';
import { isOurs, MARKS, markOf } from './marks.ts';
import { bootstrapSecretName } from './names.ts';
import { PROFILES } from './profiles.ts';
import { patchWithNew } from './reconcile-items.ts';
import type { BundleItem, SecretBundle } from './schema.ts';
import { render } from './template.ts';

const MAX_KEY_LENGTH = 253;

const previousKeys = (item: BundleItem) => keysOf(item).map(previousKey);

/** Bootstrap data whose template names the item. */
interface Follower {
  secret: Secret;
  template: string;
}

export interface Rotated {
  /** Whether this run only finished one that was cut short. */
  resumed: boolean;
  previous: string[];
  /** The derived Secrets that hold the new value. */
  followed: string[];
}

/**
 * Gives one Custom item a new value. The new value, the old one and a mark go in with one write,
 * and the mark stays until the derived Secrets have followed. A run that finds it makes no further
 * value, which would push the one still in use out of `.previous`.
 */
export async function rotateItem(
  client: Client,
  ref: Ref,
  name: string,
  { dropPrevious = false } = {},
): Promise<Rotated> {
  const object = await client.get(SECRET_BUNDLES, ref);
  if (!object) throw new Error(`there is no SecretBundle ${keyOf(ref)}`);
  const item = itemToRotate(object, name);
  let secret = secretToRotate(object, item, await client.get(SECRETS, ref));
  const followers = await followersOf(client, object, item);

  const resumed = markOf(secret, 'rotating') === name;
  if (!resumed) {
    if (!dropPrevious) refuseIfPreviousExists(secret, item);
    const change = await rotation(secret, item);
    // What would stop a derived Secret from following is met while nothing has changed yet.
    const rehearsed = await client.patch(SECRETS, ref, change, { dryRun: true });
    await follow(client, object, rehearsed, followers, { dryRun: true });
    secret = await client.patch(SECRETS, ref, change);
  }
  await follow(client, object, secret, followers);
  await client.patch(SECRETS, ref, { metadata: { annotations: { [MARKS.rotating]: null } } });
  return {
    resumed,
    previous: previousKeys(item),
    followed: followers.map((follower) => follower.secret.metadata.name),
  };
}

function itemToRotate({ metadata, spec }: SecretBundle, name: string): BundleItem {
  const { profile, suspend, items = [] } = spec;
  const subject = `SecretBundle ${keyOf(metadata)}`;
  if (profile !== 'Custom')
    throw new Error(`${subject} has the profile ${profile}; only Custom items can be rotated`);
  if (suspend) throw new Error(`${subject} is suspended`);
  const item = items.find((one) => one.name === name);
  if (!item)
    throw new Error(
      `${subject} has no such item; it has ${items.map((one) => one.name).join(', ')}`,
    );
  for (const key of previousKeys(item)) {
    if (items.flatMap(keysOf).includes(key))
      throw new Error(`the old value has nowhere to go: ${key} is itself an item`);
    if (key.length > MAX_KEY_LENGTH)
      throw new Error(`the old value has nowhere to go: ${key} is too long for a key of a Secret`);
  }
  return item;
}

function secretToRotate(object: SecretBundle, item: BundleItem, secret?: Secret): Secret {
  const subject = `the Secret ${keyOf(object.metadata)}`;
  const secrets = new Map(secret && [[secret.metadata.name, secret]]);
  const { verdict } = gather(object, secrets, Date.now());
  if (verdict.action === 'lost') throw new Error(`${subject}: ${verdict.message}`);
  if (!secret || keysOf(item).some((key) => own(secret.data, key) === undefined))
    throw new Error(`${subject} does not hold ${item.name} yet`);
  if (!isOurs(secret, object))
    throw new Error(`${subject} was adopted, and is not Keyward's to change`);
  const unfinished = markOf(secret, 'rotating');
  if (unfinished !== undefined && unfinished !== item.name)
    throw new Error(`the rotation of ${unfinished} is unfinished; rotate that item first`);
  const generated = parseSizes(markOf(secret, 'generated'));
  const taken = previousKeys(item).find((key) => generated.has(key));
  if (taken) throw new Error(`the old value has nowhere to go: ${taken} holds a former item`);
  return secret;
}

/** Data may still be encrypted under the previous value, of which there is no other copy. */
function refuseIfPreviousExists({ metadata, data }: Secret, item: BundleItem): void {
  const kept = previousKeys(item).filter((key) => own(data, key) !== undefined);
  if (kept.length > 0)
    throw new Error(
      `the Secret ${keyOf(metadata)} still has ${kept.join(' and ')} from the last rotation, which would be lost; once nothing needs that value, pass --drop-previous`,
    );
}

async function followersOf(client: Client, object: SecretBundle, item: BundleItem) {
  const keys = keysOf(item).flatMap((key) => [key, previousKey(key)]);
  const followers: Follower[] = [];
  for (const { name, template } of object.spec.bootstrapData ?? []) {
    if (!pathsIn(template).some((path) => keys.includes(path))) continue;
    const ref = { namespace: object.metadata.namespace, name: bootstrapSecretName(name) };
    const secret = await client.get(SECRETS, ref);
    if (!secret) continue;
    if (!isOurs(secret, object))
      throw new Error(
        `the Secret ${keyOf(ref)} is not Keyward's to change, and would keep the old value; once it is deleted, it is made again from the bundle`,
      );
    followers.push({ secret, template });
  }
  return followers;
}

async function rotation(secret: Secret, item: BundleItem) {
  const { metadata, data } = await patchWithNew([item], secret, Date.now());
  const old = keysOf(item).map((key) => [previousKey(key), own(secret.data, key)]);
  const annotations = { ...metadata.annotations, [MARKS.rotating]: item.name };
  return { metadata: { ...metadata, annotations }, data: { ...data, ...Object.fromEntries(old) } };
}

/** The controller may not overwrite any Secret of a bundle, so this falls to the caller. */
async function follow(
  client: Client,
  object: SecretBundle,
  source: Secret,
  followers: Follower[],
  options?: { dryRun: true },
): Promise<void> {
  const secrets = new Map([[source.metadata.name, source]]);
  const { fields } = PROFILES.Custom.read(object, secrets, Date.now());
  for (const { secret, template } of followers) {
    const data = secretData({ value: render(template, fields).reveal() }).reveal();
    const metadata = { uid: secret.metadata.uid };
    await client.patch(SECRETS, secret.metadata, { metadata, data }, options);
  }
}
