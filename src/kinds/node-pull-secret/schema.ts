import * as z from 'zod';
import { brakeStatus, contentStatus } from '../../api/holds.ts';
import { imageCheck, imageName } from '../../api/image-check.ts';
import { delivery, nodeSource, output } from '../../api/node-delivery.ts';
import { DEFAULT_OUTPUTS, OUTPUTS } from '../../api/node-paths.ts';
import {
  brakeFields,
  type CustomObject,
  type KindSchema,
  labelSelector,
  withdrawAfter,
  withRules,
} from '../../api/schema.ts';
import { sourceRecord } from '../../api/source-record.ts';
import { countField, reportedStatus } from '../../api/status.ts';
import { rolloutStatus, wavesOf } from '../../api/waves.ts';

const fields = z.object({
  nodeSelector: labelSelector.describe(
    'The nodes of this pool; {} is all. Prefer labels under node-restriction.kubernetes.io/, which a kubelet cannot give itself.',
  ),
  sources: z
    .array(nodeSource)
    .min(1)
    .max(64)
    .describe('Secrets to merge, in order. The first to name a registry wins.'),
  delivery: delivery
    .default('Sealed')
    .describe(
      "Sealed encrypts to each node's own key. Mounted goes through one Secret that every node can read.",
    ),
  outputs: z
    .array(output)
    .min(1)
    .max(OUTPUTS.length)
    .default(DEFAULT_OUTPUTS)
    .describe(
      "Who gets the credentials: Ostree (bootc), Kubelet (every pod on the node) or Containers (root's podman and skopeo).",
    ),
  image: imageName
    .optional()
    .describe("An image to resolve to a digest and hand to each agent's stage command."),
  check: imageCheck,
  waves: wavesOf({
    nodeSelector: labelSelector.describe("Those of the pool's nodes that are in this wave."),
  }),
  withdrawAfter,
  ...brakeFields,
});

const spec = withRules(
  fields,
  [
    (one) => !one.waves || one.delivery === 'Sealed',
    "!has(self.waves) || self.delivery == 'Sealed'",
    'waves need Sealed delivery, since all nodes mount the same Secret',
  ],
  [
    ({ image, outputs }) => !image || outputs.includes('Ostree'),
    "!has(self.image) || 'Ostree' in self.outputs",
    'an image is staged with the Ostree output, so outputs must include it',
  ],
);

const status = reportedStatus.extend({
  matchedNodes: countField('Nodes that the selector matches.'),
  deliveredNodes: countField('Nodes whose auth files hold the sources as they are now.'),
  observedTargets: z
    .string()
    .optional()
    .describe('A digest of the UIDs of the nodes that this status describes, for keyward wait.'),
  ...sourceRecord.shape,
  ...brakeStatus,
  ...contentStatus,
  ...rolloutStatus,
  brokenEntries: z
    .array(z.string())
    .optional()
    .describe('Keyed digests of the unusable entries in the sources that the nodes go without.'),
  targetDigest: z.string().optional().describe('The digest that the image last resolved to.'),
  resolvedImage: z
    .string()
    .optional()
    .describe('The value of spec.image that targetDigest belongs to.'),
});

export type NodePullSecret = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const nodePullSecretSchema: KindSchema = {
  description: 'Delivers registry credentials to bootc, kubelet or podman on a pool of nodes.',
  spec,
  status,
  columns: [
    { name: 'Delivery', type: 'string', jsonPath: '.spec.delivery' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.matchedNodes' },
    { name: 'Delivered', type: 'integer', jsonPath: '.status.deliveredNodes' },
    { name: 'Outputs', type: 'string', jsonPath: '.spec.outputs', priority: 1 },
    { name: 'Digest', type: 'string', jsonPath: '.status.targetDigest', priority: 1 },
  ],
};
