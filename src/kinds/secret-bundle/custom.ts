import { randomBytes } from 'node:crypto';
import { isObject, own, parseJson } from '../../base/json.ts';
import { decodeText } from '../../base/text.ts';
import { MINUTE } from '../../base/time.ts';
import { type Bundle, Inspection, secretData } from './bundle.ts';
import { newPair } from './new-pair.ts';
import { ALPHANUMERIC, randomText } from './random.ts';
import type { BundleItem } from './schema.ts';

/**
 * The size in bytes of each key that has been generated. It is how a key that was removed or cut
 * short is noticed.
 */
export type Sizes = Map<string, number>;

export const keysOf = ({ name, ca }: BundleItem) => (ca ? [`${name}.crt`, `${name}.key`] : [name]);

/** Where a rotation keeps the old value. */
export const previousKey = (key: string) => `${key}.previous`;

export function whyInvalid(items: BundleItem[]): string | undefined {
  const keys = items.flatMap(keysOf);
  const twice = keys.find((key, index) => keys.indexOf(key) !== index);
  if (twice) return `two items would write the key ${twice}`;
  const narrow = items.find(({ password }) => new Set(password?.alphabet ?? ALPHANUMERIC).size < 2);
  return narrow && `the alphabet of ${narrow.name} needs two different characters at least`;
}

export async function generateItems(items: BundleItem[], now: number) {
  const entries = items.map(
    async ({ name, password, bytes, ca }): Promise<[string, string | Buffer][]> => {
      if (password) return [[name, randomText(password.length, password.alphabet ?? ALPHANUMERIC)]];
      if (!ca) return [[name, randomBytes(bytes?.length ?? 0)]];
      const { crt, key } = await newPair('p256', {
        subject: { CN: ca.commonName ?? name.slice(0, 64) },
        notBefore: now - 5 * MINUTE,
        days: ca.days,
        ca: true,
        usages: ['digitalSignature', 'keyCertSign', 'cRLSign'],
      });
      return [
        [`${name}.crt`, crt],
        [`${name}.key`, key],
      ];
    },
  );
  return secretData(Object.fromEntries((await Promise.all(entries)).flat()));
}

export function sizesOf(data: Record<string, string>): Sizes {
  return new Map(
    Object.entries(data).map(([key, value]) => [key, Buffer.byteLength(value, 'base64')]),
  );
}

export function parseSizes(text: string | undefined): Sizes {
  const value = parseJson(text ?? '');
  return new Map(
    Object.entries(isObject(value) ? value : {}).map(([key, size]) => [key, Number(size)]),
  );
}

export const printSizes = (sizes: Sizes) =>
  JSON.stringify(Object.fromEntries([...sizes].toSorted(([a], [b]) => (a < b ? -1 : 1))));

/**
 * `generated` are the keys that must be there, whether or not the spec still lists them. Only in an
 * `adopted` Secret can a CA have come without its key.
 */
export function readCustom(
  data: Record<string, string>,
  items: BundleItem[],
  generated: Sizes,
  now: number,
  adopted = false,
): Bundle {
  const inspection = new Inspection(now);
  const present = sizesOf(data);
  for (const [key, size] of generated) {
    if ((present.get(key) ?? 0) < size)
      inspection.fault(key, present.has(key) ? 'has been cut short' : 'is missing');
  }
  const bytesOf = (key: string) => Buffer.from(own(data, key) ?? '', 'base64');
  for (const item of items) {
    if (item.ca && keysOf(item).some((key) => present.has(key))) {
      const pem = (key: string) => bytesOf(key).toString();
      inspection.authority(item.name, [`${item.name}.crt`, `${item.name}.key`], pem, adopted);
    }
  }
  // A template is text, so random bytes go into it in base64.
  const binary = new Set(
    items.flatMap(({ name, bytes }) => (bytes ? [name, previousKey(name)] : [])),
  );
  for (const { name, password } of items) if (password) binary.delete(name);
  return inspection.bundle(
    new Map(
      Object.entries(data).map(([key, value]) => [
        key,
        binary.has(key) ? value : decodeText(bytesOf(key)),
      ]),
    ),
  );
}
