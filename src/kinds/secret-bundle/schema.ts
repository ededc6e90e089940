import * as z from 'zod';
import { DNS_SUBDOMAIN } from '../../api/names.ts';
import {
  type CustomObject,
  type KindSchema,
  serviceAccountName,
  suspend,
  withRule,
} from '../../api/schema.ts';
import { countField, reportedStatus } from '../../api/status.ts';
import { time } from '../../api/times.ts';

/** Makes `clusterctl move` take an object, or on a CRD every object of that kind. */
export const MOVE_LABEL = 'clusterctl.cluster.x-k8s.io/move';

const name = (max: number) =>
  z.string().max(max).regex(DNS_SUBDOMAIN, 'must be a lower-case DNS name');
const keyedByName = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };

const ownerRef = z.object({
  apiVersion: z.string().min(1).describe("The owner's API version."),
  kind: z.string().min(1).describe("The owner's kind."),
  name: z.string().min(1).describe("The owner's name."),
  uid: z
    .string()
    .min(1)
    .describe("The owner's UID. No Secret is given an owner that does not exist with it."),
});

const item = z.object({
  name: z
    .string()
    .max(249)
    .regex(/^[-\w][-.\w]*$/, 'must be usable as a key of a Secret')
    .describe('The key in the Secret; a ca gives NAME.crt and NAME.key.'),
  password: z
    .object({
      length: z.int().min(1).max(4096).default(32).describe('The number of characters.'),
      alphabet: z
        .string()
        .min(2)
        .max(1024)
        .optional()
        .describe('The characters to draw from. Left out, A-Z, a-z and 0-9.'),
    })
    .optional()
    .describe('Random characters, each equally likely.'),
  bytes: z
    .object({ length: z.int().min(1).max(4096).default(32).describe('The number of bytes.') })
    .optional()
    .describe('Random bytes, stored raw.'),
  ca: z
    .object({
      commonName: z
        .string()
        .min(1)
        .max(64)
        .optional()
        .describe("The subject's common name. Left out, the item's name."),
      days: z.int().min(1).max(36_500).default(3650).describe('How long the certificate is valid.'),
    })
    .optional()
    .describe('A self-signed P-256 certificate authority.'),
});

const bootstrapData = z.object({
  name: name(238).describe('The Secret is NAME-bootstrap-data.'),
  template: z
    .string()
    .min(1)
    .describe('Its content, where ${path} is a field of the bundle and $${ is a literal ${.'),
  ownerRef: ownerRef
    .optional()
    .describe("An owner for this Secret alone, such as its machine's config."),
});

const fields = z
  .object({
    profile: z
      .enum(['Talos', 'Kubeadm', 'Custom'])
      .describe('What to generate. It cannot be changed.'),
    clusterName: name(63)
      .optional()
      .describe(
        "The prefix of the Secrets' names. Left out, the object's name. It cannot be changed.",
      ),
    items: z
      .array(
        withRule(
          item,
          ({ password, bytes, ca }) => [password, bytes, ca].filter(Boolean).length === 1,
          '[has(self.password), has(self.bytes), has(self.ca)].exists_one(set, set)',
          'an item is exactly one of password, bytes and ca',
        ),
      )
      .max(128)
      .optional()
      .meta({
        ...keyedByName,
        description: 'For Custom: what to generate. Only keyward bundle rotate changes an item.',
      }),
    bootstrapData: z
      .array(bootstrapData)
      .max(256)
      .optional()
      .meta({ ...keyedByName, description: 'Secrets to write once from the bundle.' }),
    ownerRef: ownerRef
      .optional()
      .describe(
        'The owner of the Secrets, such as a Cluster. Left out, nothing owns them and they outlive this object.',
      ),
    regenerate: z
      .string()
      .max(128)
      .optional()
      .describe('The fingerprint of a bundle that was lost, to allow a new one in its place.'),
    serviceAccountName,
    suspend,
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'self.profile == oldSelf.profile && has(self.clusterName) == has(oldSelf.clusterName) && (!has(self.clusterName) || self.clusterName == oldSelf.clusterName)',
        message: 'profile and clusterName cannot be changed',
      },
    ],
  });

const spec = withRule(
  fields,
  ({ profile, items = [] }) => (profile === 'Custom') === items.length > 0,
  "(self.profile == 'Custom') == (has(self.items) && size(self.items) > 0)",
  'the Custom profile needs items, and the others take none',
);

const publicKey = z.object({
  name: z.string().describe('The field of the bundle.'),
  fingerprint: z.string().describe('The SHA-256 of its public key, in DER.'),
  expires: time('When its certificate expires.'),
  external: z.boolean().optional().describe('Whether its private key is kept elsewhere.'),
});

const status = reportedStatus.extend({
  fingerprint: z
    .string()
    .optional()
    .describe('Identifies the bundle. After a loss, the value that spec.regenerate needs.'),
  derivedSecrets: countField('The Secrets made from the bundle that are in place.'),
  keys: z.array(publicKey).optional().describe('The public keys.'),
  collected: z
    .array(z.string())
    .optional()
    .describe(
      'Bootstrap data that went with its owner and is not written again, as name/owner UID.',
    ),
});

export type BundleItem = z.infer<typeof item>;
export type PublicKeyInfo = z.infer<typeof publicKey>;
export type SecretBundle = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const secretBundleSchema: KindSchema = {
  description: "Generates a cluster's or an application's secrets once, and never again.",
  // clusterctl looks for the move label only on the CRDs that have the first one.
  labels: { 'clusterctl.cluster.x-k8s.io': '', [MOVE_LABEL]: '' },
  spec,
  status,
  columns: [
    { name: 'Profile', type: 'string', jsonPath: '.spec.profile' },
    { name: 'Fingerprint', type: 'string', jsonPath: '.status.fingerprint', priority: 1 },
  ],
};
