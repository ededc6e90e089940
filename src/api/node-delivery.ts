import * as z from 'zod';
import { OUTPUTS } from './node-paths.ts';
import { type CustomObject, type KindSchema, namespaceName, objectName } from './schema.ts';
import { conditionFields } from './status.ts';
import { time } from './times.ts';

export const delivery = z.enum(['Sealed', 'Mounted']);
export type Delivery = z.infer<typeof delivery>;

export const output = z.enum(OUTPUTS);

export const nodeSource = z.object({
  namespace: namespaceName.describe('The namespace of the Secret.'),
  name: objectName.describe('A Secret with a .dockerconfigjson or .dockercfg key, of any type.'),
});

const source = nodeSource.extend({
  delivery: delivery.describe(
    'Whether the content is in sealed, or in the Secret that the agent mounts.',
  ),
  digest: z
    .string()
    .optional()
    .describe(
      'A digest of the content, keyed so that only this node and the controller can check it.',
    ),
  sealed: z
    .string()
    .optional()
    .describe("The content as a JWE for this node's key. Without it, the node keeps what it has."),
});

const file = z.object({
  name: output.describe('The output.'),
  sources: z
    .array(z.string())
    .describe('Its sources in merge order, each as delivery:namespace/name.'),
});

const share = z.object({
  pool: z.string().describe('The NodePullSecret.'),
  sources: z
    .array(z.string())
    .describe('What the node has for it, each as delivery:namespace/name.'),
  outputs: z.array(output).describe('The files that those go into.'),
  withdrawn: z.array(z.string()).optional().describe('Its sources that the node does not have.'),
  image: z.string().optional().describe("The pool's image."),
  digest: z.string().optional().describe('What the node is to stage for it, as repository@digest.'),
  suspended: z.boolean().optional().describe('Whether all this stays when the pool is deleted.'),
});

const outputFailure = z.object({
  name: output.describe('The output.'),
  reason: z.enum(['Conflict', 'WriteFailed', 'NotAllowed']).describe('The cause, in one word.'),
  message: z.string().max(1024).describe('The cause in full.'),
});

const spec = z.object({
  pools: z
    .array(z.string())
    .optional()
    .describe('The NodePullSecrets that serve this node, in merge order.'),
  sources: z.array(source).optional().describe('The sources to merge, in order.'),
  outputs: z
    .array(file)
    .optional()
    .describe('What goes into each file. Left out, every source goes to Ostree.'),
  shares: z.array(share).optional().describe("Each pool's part in the sources and the outputs."),
  frozen: z
    .array(share.pick({ pool: true, sources: true, outputs: true, suspended: true }))
    .optional()
    .describe('In place of shares, as version 0.2 wrote them for suspended pools.'),
  image: z.string().optional().describe('The image to stage, as repository@digest.'),
  controllerKey: z
    .string()
    .optional()
    .describe("The controller's public X25519 key, for the digests."),
  trustedKey: z.string().optional().describe('The key of this node that the controller seals to.'),
  challenge: z
    .string()
    .optional()
    .describe('A value that the agent must publish with its key before that key is trusted.'),
});

/** What an agent says of itself, whichever kind it reports in. */
export const agentFields = {
  ...conditionFields,
  publicKey: z.string().max(64).optional().describe("The agent's public X25519 key."),
  challenge: z
    .string()
    .max(64)
    .optional()
    .describe('The challenge that this key was published with.'),
  heartbeatTime: time('When the agent last reported.'),
};

const status = z.object({
  ...agentFields,
  delivered: z
    .array(z.string().max(64))
    .max(4096)
    .optional()
    .describe('The digests of the sources that are in a file.'),
  outputs: z
    .array(output)
    .max(8)
    .optional()
    .describe('The outputs that the agent may write. Left out, Ostree.'),
  failedOutputs: z
    .array(outputFailure)
    .max(8)
    .optional()
    .describe('The outputs that it cannot write, and why.'),
  canStage: z.boolean().optional().describe('Whether the agent has a stage command.'),
  stagedImage: z
    .string()
    .max(1024)
    .optional()
    .describe('The image for which the stage command has succeeded since the node started.'),
});

export type DeliveredSource = z.infer<typeof source>;
export type Share = z.infer<typeof share>;
export type OutputFailure = z.infer<typeof outputFailure>;
export type NodeDeliverySpec = z.infer<typeof spec>;
export type NodeDeliveryStatus = z.infer<typeof status>;
export type NodeDelivery = CustomObject<NodeDeliverySpec, NodeDeliveryStatus>;

export const nodeDeliverySchema: KindSchema = {
  description:
    "Internal: what one node should have. The controller writes the spec, and that node's agent the status.",
  spec,
  status,
  columns: [
    { name: 'Pools', type: 'string', jsonPath: '.spec.pools' },
    { name: 'Sent', type: 'integer', jsonPath: '.metadata.generation' },
    { name: 'Answered', type: 'integer', jsonPath: '.status.observedGeneration' },
    { name: 'Staged', type: 'string', jsonPath: '.status.stagedImage', priority: 1 },
  ],
};
