import * as z from 'zod';
import { duration, time } from './times.ts';

/** The field `waves`. `choice` has the fields that choose one wave's targets. */
export const wavesOf = <Choice extends z.ZodRawShape>(choice: Choice) =>
  z
    .array(
      z.object({
        ...choice,
        soak: duration
          .max(32)
          .default('2m')
          .describe('How long the wave must stay healthy before the next one gets the content.'),
      }),
    )
    .min(1)
    .max(8)
    .optional()
    .describe(
      'New content goes to these in turn, and last to the targets of no wave. A target is in the first wave that chooses it.',
    );

const rollout = z.object({
  revision: z.string().describe('A keyed digest of the content, and of what the waves choose.'),
  passed: z.int().describe('How many waves it has passed.'),
  since: time('When the next wave began to get it.'),
  soakingSince: time('Since when all of that wave has had it and been healthy.'),
  waves: z
    .array(
      z.object({
        targets: z.int().describe('Its namespaces or nodes.'),
        updated: z.int().describe('Those among them that have the content.'),
      }),
    )
    .optional()
    .describe('Each wave, and last the targets of no wave.'),
  begun: z.int().optional().describe('How many waves have had content that is not yet proven.'),
  excused: z
    .array(z.string())
    .optional()
    .describe('The workloads or nodes in those that were failing before, and so prove nothing.'),
  expires: time('When the first token in the content runs out.'),
  earlierExpires: time('When the first token in the content that it replaces runs out.'),
});

export const rolloutStatus = {
  rollout: rollout.optional().describe('How far the content has come through the waves.'),
};

export type RolloutRecord = z.infer<typeof rollout>;
