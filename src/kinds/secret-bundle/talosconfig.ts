import type { X509Certificate } from 'node:crypto';
import { attempt } from '../../base/errors.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { decodeBase64, encodeBase64 } from '../../base/text.ts';
import { MINUTE } from '../../base/time.ts';
import { parseYaml } from '../../base/yaml.ts';
import type { Authority } from './bundle.ts';
import { readCertificate, readPrivateKey } from './keys.ts';
import { newPair } from './new-pair.ts';
import { printTalosYaml } from './talos.ts';

export const TALOSCONFIG_KEY = 'talosconfig';

export interface Talosconfig {
  /** The client certificate of the context that belongs to the bundle. */
  certificate: X509Certificate;
  /**
   * The file with a new client certificate, and all else, such as endpoints that someone added, as
   * it was.
   */
  renewed(now: number): Promise<Sensitive<string>>;
}

async function adminPair(issuer: Authority, now: number) {
  const { crt, key } = await newPair('ed25519', {
    subject: { O: 'os:admin' },
    notBefore: now - 5 * MINUTE,
    days: 365,
    ca: false,
    issuer,
    usages: ['digitalSignature'],
    purposes: ['clientAuth'],
  });
  return { crt: encodeBase64(crt), key: encodeBase64(key) };
}

export async function newTalosconfig(
  cluster: string,
  os: Authority,
  now: number,
): Promise<Sensitive<string>> {
  const context = {
    endpoints: [],
    ca: encodeBase64(os.certificate.toString()),
    ...(await adminPair(os, now)),
  };
  return new Sensitive(printTalosYaml({ context: cluster, contexts: { [cluster]: context } }));
}

/**
 * `undefined` unless the file has a context that trusts this CA and holds a working client pair
 * from it.
 */
export function readTalosconfig(text: string, os: Authority): Talosconfig | undefined {
  const document = attempt(() => parseYaml(text, TALOSCONFIG_KEY)[0]);
  const contexts =
    isObject(document) && isObject(document.contexts)
      ? Object.values(document.contexts).filter(isObject)
      : [];
  for (const context of contexts) {
    const certificate = clientCertificate(context, os);
    if (!certificate) continue;
    const renewed = async (now: number) => {
      Object.assign(context, await adminPair(os, now));
      return new Sensitive(printTalosYaml(document));
    };
    return { certificate, renewed };
  }
  return undefined;
}

function clientCertificate(context: JsonObject, os: Authority): X509Certificate | undefined {
  const pem = (field: string) => decodeBase64(String(context[field]))?.toString() ?? '';
  const [ca, certificate] = [readCertificate(pem('ca')), readCertificate(pem('crt'))];
  const key = readPrivateKey(pem('key'));
  const works =
    ca?.checkPrivateKey(os.key) &&
    key &&
    certificate?.verify(os.certificate.publicKey) &&
    certificate.checkPrivateKey(key);
  return works ? certificate : undefined;
}

/** With a third of its life left. */
export function renewalTime({ validFromDate, validToDate }: X509Certificate): number {
  return validToDate.getTime() - (validToDate.getTime() - validFromDate.getTime()) / 3;
}
