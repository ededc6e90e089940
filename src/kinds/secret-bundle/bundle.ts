import type { KeyObject, X509Certificate } from 'node:crypto';
import { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import { timestamp } from '../../base/time.ts';
import { describeKey, readCertificate, readPrivateKey, sha256, whyEncrypted } from './keys.ts';
import type { PublicKeyInfo } from './schema.ts';

/** What is wrong with one field. The message never quotes its value. */
export interface Finding {
  field: string;
  message: string;
  /** An expired certificate leaves the bundle what it was; every other finding means damage. */
  expired?: boolean;
}

export interface Authority {
  certificate: X509Certificate;
  key: KeyObject;
}

/** A bundle that has been read, of whatever profile. */
export interface Bundle {
  fingerprint: string;
  keys: PublicKeyInfo[];
  /** By the path that templates use; `undefined` for a value that is not text. */
  fields: Sensitive<Map<string, string | undefined>>;
  /** The CAs that can sign. */
  authorities: Map<string, Authority>;
  /** Those of all CAs, external ones too. */
  certificates: X509Certificate[];
  findings: Finding[];
}

export const damageIn = ({ findings }: Bundle) => findings.filter(({ expired }) => !expired);

export const describeFindings = (findings: Finding[]) =>
  findings.map(({ field, message }) => `${field} ${message}`).join('; ');

export function findingsOnExpiry(field: string, certificate: X509Certificate, now: number) {
  const end = certificate.validToDate.getTime();
  return end < now ? [{ field, message: `expired on ${timestamp(end)}`, expired: true }] : [];
}

export function secretData(
  entries: Record<string, string | Uint8Array>,
): Sensitive<Record<string, string>> {
  return new Sensitive(
    Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, encodeBase64(value)])),
  );
}

/** Gathers keys and findings while a profile goes through its fields. */
export class Inspection {
  readonly #keys: PublicKeyInfo[] = [];
  readonly #findings: Finding[] = [];
  readonly #authorities = new Map<string, Authority>();
  readonly #certificates: X509Certificate[] = [];
  readonly #now: number;

  constructor(now: number) {
    this.#now = now;
  }

  fault(field: string, message: string): undefined {
    this.#findings.push({ field, message });
  }

  /** A key with no certificate. */
  signingKey(name: string, field: string, pem: string | undefined): KeyObject | undefined {
    const key = this.#privateKey(field, pem);
    if (key) this.#keys.push(describeKey(name, key));
    return key;
  }

  /** With `mayLackKey`, a certificate that comes alone is that of an external CA. */
  authority(
    name: string,
    [certField, keyField]: readonly [string, string],
    pem: (field: string) => string | undefined,
    mayLackKey = false,
  ): Authority | undefined {
    const certText = pem(certField);
    const certificate = certText
      ? (readCertificate(certText) ??
        this.fault(certField, whyEncrypted(certText) ?? 'is not a PEM certificate'))
      : this.fault(certField, 'is missing');
    const external = mayLackKey && !pem(keyField);
    const key = external ? undefined : this.#privateKey(keyField, pem(keyField));
    if (!certificate) return undefined;
    this.#keys.push({ ...describeKey(name, certificate), ...(external && { external }) });
    this.#certificates.push(certificate);
    if (!certificate.ca) this.fault(certField, 'is not a CA certificate');
    this.#findings.push(...findingsOnExpiry(certField, certificate, this.#now));
    if (!key) return undefined;
    if (!certificate.checkPrivateKey(key))
      return this.fault(keyField, `does not match ${certField}`);
    this.#authorities.set(name, { certificate, key });
    return { certificate, key };
  }

  /**
   * The fingerprint covers the public keys alone, so it gives nothing away and survives a renewed
   * certificate.
   */
  bundle(fields: Map<string, string | undefined>): Bundle {
    const fingerprint = sha256(
      this.#keys.map((key) => `${key.name} ${key.fingerprint}\n`).join(''),
    );
    return {
      fingerprint,
      keys: this.#keys,
      fields: new Sensitive(fields),
      authorities: this.#authorities,
      certificates: this.#certificates,
      findings: this.#findings,
    };
  }

  #privateKey(field: string, pem: string | undefined): KeyObject | undefined {
    if (!pem) return this.fault(field, 'is missing');
    const key =
      readPrivateKey(pem) ?? this.fault(field, whyEncrypted(pem) ?? 'is not a PEM private key');
    const bits = key?.asymmetricKeyDetails?.modulusLength ?? Infinity;
    if (bits < 2048) this.fault(field, `is an RSA key of ${bits} bits, not 2048 or more`);
    return key;
  }
}
