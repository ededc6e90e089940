import { own } from '../../base/json.ts';
import { type Problem, ProblemError, secretSubject } from '../../controller/problem.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { generateItems, keysOf, parseSizes, printSizes, sizesOf } from './custom.ts';
import { isOurs, MARKS, markOf } from './marks.ts';
import type { BundleItem, SecretBundle } from './schema.ts';

export function missingItems({ spec }: SecretBundle, { data }: Secret): BundleItem[] {
  return (spec.items ?? []).filter((item) =>
    keysOf(item).every((key) => own(data, key) === undefined),
  );
}

/**
 * Adds the items that a Custom bundle lacks. The write is conditional, so of two controllers only
 * one adds each.
 */
export async function addItems(
  client: Client,
  object: SecretBundle,
  secret: Secret,
  now: number,
): Promise<Secret> {
  const missing = missingItems(object, secret);
  if (missing.length === 0) return secret;
  if (!isOurs(secret, object)) {
    const subject = secretSubject(secret.metadata);
    const message = `it is not Keyward's to change, and lacks ${missing.flatMap(keysOf).join(', ')}`;
    throw new ProblemError({ subject, reason: 'Conflict', message });
  }
  return await client.patch(SECRETS, secret.metadata, await patchWithNew(missing, secret, now));
}

/** Gives these items new values, on condition that the Secret is as it was read. */
export async function patchWithNew(items: BundleItem[], secret: Secret, now: number) {
  const data = (await generateItems(items, now)).reveal();
  // A new value may be shorter than an old one, which would otherwise read as damage.
  const sizes = new Map([...parseSizes(markOf(secret, 'generated')), ...sizesOf(data)]);
  const annotations = { [MARKS.generated]: printSizes(sizes) };
  return { metadata: { resourceVersion: secret.metadata.resourceVersion, annotations }, data };
}

export function unfinishedRotation(secret: Secret | undefined): Problem | undefined {
  const item = markOf(secret, 'rotating');
  if (!secret || item === undefined) return undefined;
  const message = `${item} is being rotated; if that was cut short, the same keyward bundle rotate finishes it`;
  return { subject: secretSubject(secret.metadata), reason: 'Progressing', message };
}

/**
 * The record for an adopted Secret, which carries none of its own, so that damage to it is noticed
 * too.
 */
export function itemSizes({ spec }: SecretBundle, { data = {} }: Secret): string {
  const keys = new Set(spec.items?.flatMap(keysOf));
  return printSizes(new Map([...sizesOf(data)].filter(([key]) => keys.has(key))));
}
