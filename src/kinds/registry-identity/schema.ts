import * as z from 'zod';
import {
  type CustomObject,
  type KindSchema,
  namespaceName,
  objectName,
  targetFields,
  withRule,
} from '../../api/schema.ts';
import { accountStatus } from '../../api/status.ts';
import { time } from '../../api/times.ts';

const fields = z.object({
  registries: z
    .array(
      z
        .string()
        .max(255)
        .regex(
          /^[A-Za-z0-9*[][-A-Za-z0-9.*\]]*(:[0-9A-Fa-f.:\]]+)?(\/[-a-z0-9._/]+)?$/,
          'must be host[:port][/path], with no scheme',
        ),
    )
    .max(32)
    .optional()
    .describe('Registry hosts, as host[:port]. Each gets an entry.'),
  registryService: z
    .object({
      namespace: namespaceName.describe("The Service's namespace."),
      name: objectName.describe("The Service's name."),
    })
    .optional()
    .describe('A Service whose DNS names, addresses and ports are hosts too.'),
  audience: z
    .string()
    .max(253)
    .regex(/^[!-~]+$/, 'must be printable ASCII with no spaces')
    .describe('The only audience of the tokens. It must not be one that the API server accepts.'),
  expirationSeconds: z
    .int()
    .min(600)
    .max(2 ** 31 - 1)
    .default(3600)
    .describe('The lifetime to ask for. The server may grant less.'),
  format: z
    .enum(['dockerconfigjson', 'dockercfg'])
    .default('dockerconfigjson')
    .describe('The type of the Secrets; dockercfg is the legacy one.'),
  ...targetFields,
});

const spec = withRule(
  fields,
  ({ registries = [], registryService }) => registries.length > 0 || !!registryService,
  '(has(self.registries) && size(self.registries) > 0) || has(self.registryService)',
  'give registries, registryService or both',
);

const status = accountStatus.extend({
  hosts: z.array(z.string()).optional().describe('The registry hosts in each Secret.'),
  expiresAt: time('When the first of its tokens expires.'),
});

export type RegistryIdentity = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const registryIdentitySchema: KindSchema = {
  description:
    'Gives each chosen ServiceAccount a pull Secret of its own, holding a short-lived token for a registry.',
  spec,
  status,
  columns: [
    { name: 'Audience', type: 'string', jsonPath: '.spec.audience' },
    { name: 'Accounts', type: 'integer', jsonPath: '.status.matchedAccounts' },
    { name: 'Issued', type: 'integer', jsonPath: '.status.deliveredAccounts' },
  ],
};
