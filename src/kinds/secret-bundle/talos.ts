import { randomBytes } from 'node:crypto';
import { InputError } from '../../base/errors.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { decodeBase64, decodeText, encodeBase64 } from '../../base/text.ts';
import { parseYaml, printYaml } from '../../base/yaml.ts';
import { type Bundle, Inspection } from './bundle.ts';
import { generateKey, isSopsEncrypted, type KeyKind, privateKeyPem } from './keys.ts';
import { newPair } from './new-pair.ts';
import { LOWER_ALPHANUMERIC, randomText } from './random.ts';

export const BUNDLE_KEY = 'bundle';
/**
 * The keys of the form that the Talos bootstrap provider wrote until 2021, and the section that
 * each became.
 */
const LEGACY_KEYS = { kubeSecrets: 'secrets', trustdInfo: 'trustdinfo', certs: 'certs' };
const CLUSTER_FIELDS = ['cluster.id', 'cluster.secret'];
const ENCRYPTION_FIELDS = ['secrets.secretboxencryptionsecret', 'secrets.aescbcencryptionsecret'];
const TOKEN = /^[a-z0-9]{6}\.[a-z0-9]{16}$/;

/** As talosctl indents. */
export const printTalosYaml = (value: unknown) => printYaml(value, 4);

/** A secrets file as `talosctl gen secrets` writes it. */
export async function generateTalos(now: number): Promise<Sensitive<string>> {
  const authority = async (kind: KeyKind, O?: string) => {
    const { crt, key } = await newPair(kind, {
      subject: O ? { O } : {},
      notBefore: now,
      days: 3650,
      ca: true,
      usages: ['digitalSignature', 'keyCertSign'],
      purposes: ['serverAuth', 'clientAuth'],
    });
    return { crt: encodeBase64(crt), key: encodeBase64(key) };
  };
  const [accountKey, etcd, k8s, k8saggregator, os] = await Promise.all([
    generateKey('rsa4096'),
    authority('p256', 'etcd'),
    authority('p256', 'kubernetes'),
    authority('p256'),
    authority('ed25519', 'talos'),
  ]);
  const token = () => `${randomText(6, LOWER_ALPHANUMERIC)}.${randomText(16, LOWER_ALPHANUMERIC)}`;
  const document = {
    // URL-safe, and padded all the same.
    cluster: {
      id: `${randomBytes(32).toString('base64url')}=`,
      secret: encodeBase64(randomBytes(32)),
    },
    secrets: { bootstraptoken: token(), secretboxencryptionsecret: encodeBase64(randomBytes(32)) },
    trustdinfo: { token: token() },
    certs: {
      etcd,
      k8s,
      k8saggregator,
      k8sserviceaccount: { key: encodeBase64(privateKeyPem(accountKey)) },
      os,
    },
  };
  return new Sensitive(printTalosYaml(document));
}

/**
 * Every value is read as text: a token of digits would otherwise become a number, and lose some.
 */
function parseDocument(text: string | undefined, origin: string): JsonObject {
  const documents = text === undefined ? [] : parseYaml(text, origin, { textOnly: true });
  if (documents.length > 1)
    throw new InputError(`${origin} holds ${documents.length} YAML documents; a bundle is one`);
  if (!isObject(documents[0]))
    throw new InputError(`${origin} is ${text?.trim() === '' ? 'empty' : 'not a YAML mapping'}`);
  return documents[0];
}

/**
 * The secrets file in a Secret. The legacy form is put together into one, which has no `cluster`.
 */
export function talosFileIn(data: Record<string, string> | undefined) {
  const textOf = (key: string) => decodeText(Buffer.from(data?.[key] ?? '', 'base64'));
  const legacy = data?.[BUNDLE_KEY] === undefined && data?.certs !== undefined;
  if (!legacy) return { text: new Sensitive(textOf(BUNDLE_KEY) ?? ''), legacy };
  const sections = Object.entries(LEGACY_KEYS).map(([key, section]) => [
    section,
    parseDocument(textOf(key), `key ${key}`),
  ]);
  return { text: new Sensitive(printTalosYaml(Object.fromEntries(sections))), legacy };
}

/**
 * Throws an InputError if the text is no secrets file at all. Anything else is a finding.
 */
export function readTalos(
  text: Sensitive<string>,
  origin: string,
  now: number,
  legacy = false,
): Bundle {
  const document = parseDocument(text.reveal(), origin);
  const fields = new Map(flatten(document));
  if (fields.values().some(isSopsEncrypted))
    throw new InputError(`${origin} is encrypted with SOPS; decrypt it first, with sops --decrypt`);
  if (!Object.values(LEGACY_KEYS).some((section) => section in document))
    throw new InputError(
      `${origin} is not what talosctl gen secrets writes: it has no certs, secrets or trustdinfo`,
    );
  const inspection = new Inspection(now);
  const sized = (field: string) => {
    const value = fields.get(field)?.replaceAll('-', '+').replaceAll('_', '/');
    const bytes = decodeBase64(value ?? '');
    if (!value) inspection.fault(field, 'is missing');
    else if (!bytes) inspection.fault(field, 'is not base64');
    else if (bytes.length !== 32)
      inspection.fault(field, `has a length of ${bytes.length} bytes, not 32`);
  };

  for (const field of CLUSTER_FIELDS) {
    if (legacy) fields.set(field, '');
    else sized(field);
  }
  for (const field of ['secrets.bootstraptoken', 'trustdinfo.token']) {
    const token = fields.get(field);
    if (!token || !TOKEN.test(token))
      inspection.fault(field, token ? 'is not of the form [a-z0-9]{6}.[a-z0-9]{16}' : 'is missing');
  }
  const encryption = ENCRYPTION_FIELDS.filter((field) => fields.get(field));
  if (encryption.length > 1)
    inspection.fault('secrets', 'has both encryption secrets; it takes one');
  else sized(encryption[0] ?? ENCRYPTION_FIELDS[0] ?? '');

  const pem = (field: string) =>
    fields.get(field) && (decodeBase64(fields.get(field) ?? '')?.toString() ?? 'not base64');
  for (const name of ['etcd', 'k8s', 'k8saggregator', 'os'])
    inspection.authority(name, [`certs.${name}.crt`, `certs.${name}.key`], pem);
  const accountKey = 'certs.k8sserviceaccount.key';
  inspection.signingKey('k8sserviceaccount', accountKey, pem(accountKey));
  return inspection.bundle(fields);
}

function flatten(value: JsonObject, prefix = ''): [string, string][] {
  return Object.entries(value).flatMap(([key, child]): [string, string][] => {
    if (isObject(child)) return flatten(child, `${prefix}${key}.`);
    return typeof child === 'string' ? [[prefix + key, child]] : [];
  });
}
