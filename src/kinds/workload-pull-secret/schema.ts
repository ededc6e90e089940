import * as z from 'zod';
import { imageCheck } from '../../api/image-check.ts';
import {
  type CustomObject,
  type KindSchema,
  namespaceName,
  namespaceWaves,
  objectName,
  targetFields,
  withdrawAfter,
} from '../../api/schema.ts';
import { accountCounts, copyStatus } from '../../api/status.ts';

const source = z.object({
  name: objectName.describe('A Secret with a .dockerconfigjson or .dockercfg key, of any type.'),
  namespace: namespaceName.optional().describe("Its namespace. Left out, the object's own."),
});

const spec = z.object({
  sources: z
    .array(source)
    .min(1)
    .max(64)
    .describe('Secrets to merge, in order. The first to name a registry wins.'),
  secretName: objectName
    .optional()
    .describe("The name of the copy in each namespace. Left out, the object's name."),
  check: imageCheck,
  waves: namespaceWaves,
  withdrawAfter,
  ...targetFields,
});

const attachment = z.object({
  secretName: objectName.describe('The copy that they are given.'),
  // Anything else could make an annotation that is invalid, and so keep accounts from being created.
  digest: z
    .string()
    .regex(/^[0-9a-f]{10}$/)
    .describe('A digest of that name, for the annotation that marks the reference.'),
});

const status = copyStatus.extend({
  ...accountCounts,
  attachment: attachment
    .optional()
    .describe('Present while admission may attach the copy to accounts as they are created.'),
});

export type WorkloadPullSecret = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const workloadPullSecretSchema: KindSchema = {
  description:
    'Merges registry credentials into a pull Secret in each target namespace, and attaches it to ServiceAccounts.',
  spec,
  status,
  columns: [
    { name: 'Namespaces', type: 'integer', jsonPath: '.status.matchedNamespaces' },
    { name: 'Delivered', type: 'integer', jsonPath: '.status.deliveredNamespaces' },
    { name: 'Accounts', type: 'integer', jsonPath: '.status.deliveredAccounts' },
  ],
};
