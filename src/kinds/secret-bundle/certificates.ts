import { ProblemError } from '../../controller/problem.ts';
import 'reflect-metadata';
import { type KeyObject, randomBytes, type X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { DAY } from '../../base/time.ts';
import { publicKeyDer } from './keys.ts';

const CURVES: Record<string, string> = {
  prime256v1: 'P-256',
  secp384r1: 'P-384',
  secp521r1: 'P-521',
};

export interface CertificateRequest {
  key: KeyObject;
  subject: { O?: string; CN?: string };
  notBefore: number;
  days: number;
  ca: boolean;
  usages: (keyof typeof x509.KeyUsageFlags)[];
  purposes?: ('serverAuth' | 'clientAuth')[];
  dnsName?: string;
  /** Left out, the certificate signs itself. */
  issuer?: { certificate: X509Certificate; key: KeyObject };
}

export async function issueCertificate(request: CertificateRequest): Promise<string> {
  const { key, subject, notBefore, days, ca, usages, purposes, dnsName, issuer } = request;
  const publicKey = new x509.PublicKey(publicKeyDer(key));
  // As typed values, so that a user's common name is never read as a distinguished name or as hex.
  const name = new x509.Name(
    Object.entries(subject).map(([type, text]) => ({
      [type]: [
        /^[\w .-]*$/.test(text) && !text.includes('_')
          ? { printableString: text }
          : { utf8String: text },
      ],
    })),
  );
  const parent = issuer && new x509.X509Certificate(issuer.certificate.raw);
  const parentId = parent?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const signer = issuer?.key ?? key;
  const algorithm = algorithmOf(signer);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: randomBytes(16).toString('hex'),
    subject: name,
    issuer: parent?.subjectName ?? name,
    notBefore: new Date(notBefore),
    notAfter: new Date(notBefore + days * DAY),
    publicKey,
    signingKey: signer.toCryptoKey(algorithm, false, ['sign']) as CryptoKey,
    signingAlgorithm: algorithm,
    extensions: [
      new x509.KeyUsagesExtension(
        usages.map((usage) => x509.KeyUsageFlags[usage]).reduce((flags, flag) => flags | flag),
        true,
      ),
      purposes &&
        new x509.ExtendedKeyUsageExtension(
          purposes.map((purpose) => x509.ExtendedKeyUsage[purpose]),
        ),
      ca && new x509.BasicConstraintsExtension(true, undefined, true),
      ca && (await x509.SubjectKeyIdentifierExtension.create(publicKey)),
      parentId && new x509.AuthorityKeyIdentifierExtension(parentId),
      dnsName && new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: dnsName }]),
    ].filter((extension) => !!extension) as x509.Extension[],
  });
  return `${certificate.toString('pem')}\n`;
}

function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject) {
  if (type === 'ed25519') return { name: 'Ed25519' };
  if (type === 'rsa') return { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  const namedCurve = CURVES[details?.namedCurve ?? ''];
  if (namedCurve) return { name: 'ECDSA', namedCurve, hash: 'SHA-256' };
  const message = `cannot sign with a key of the type ${details?.namedCurve ?? type}; use Ed25519, RSA or a NIST curve`;
  throw new ProblemError({ subject: "the bundle's CA", reason: 'SecretError', message });
}
