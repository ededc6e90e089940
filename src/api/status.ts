import * as z from 'zod';
import { brakeStatus, contentStatus, type HoldStatus } from './holds.ts';
import { type SourceRecord, sourceRecord } from './source-record.ts';
import { type RolloutRecord, rolloutStatus } from './waves.ts';

const condition = z.object({
  type: z
    .string()
    .describe(
      'Ready; Reconciling while waiting helps; Stalled when a person must act; or Warning for something that works but deserves a look.',
    ),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether the condition holds.'),
  reason: z.string().describe('The cause, in one word.'),
  message: z.string().describe('The cause, and what to do about it.'),
  observedGeneration: z.int().optional().describe('The generation that this describes.'),
  lastTransitionTime: z
    .string()
    .meta({ format: 'date-time', description: 'When the status last changed.' }),
});

export type Condition = z.infer<typeof condition>;

export const conditionFields = {
  observedGeneration: z
    .int()
    .optional()
    .describe('The generation of the spec that this status describes.'),
  conditions: z
    .array(condition)
    .optional()
    .meta({
      description: 'Ready is true only when everything has arrived.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    }),
};

/** The status of the kinds that users write. */
export const reportedStatus = z.object({
  ...conditionFields,
  failures: z
    .array(
      z.object({
        subject: z
          .string()
          .describe('The source or target, such as node/a or secret/infra/registry.'),
        reason: z.string().describe('The cause, in one word.'),
        message: z.string().describe('The cause in full.'),
      }),
    )
    .optional()
    .describe('The first few things that have not arrived, and why.'),
  controllerNamespace: z
    .string()
    .optional()
    .describe('Where the controller that wrote this keeps the Lease that shows it is running.'),
  observedSources: z
    .string()
    .optional()
    .describe(
      'A digest of the versions (not the content) of the sources that this status describes, for keyward wait.',
    ),
});

export type ReportedStatus = z.infer<typeof reportedStatus>;

export const countField = (description: string) => z.int().optional().describe(description);

export const strandedPlacements = countField(
  'Places where an earlier spec may have left something that the controller can no longer reach.',
);

const restartRecord = z.object({
  revision: z.string().optional().describe('A keyed digest of the content.'),
  owed: z.string().optional().describe('Stands for a restart that some workloads still lack.'),
});

export type RestartRecord = z.infer<typeof restartRecord>;

const notes = z
  .array(
    z.object({
      subject: z.string().describe('The workload, such as deployment/shop/web.'),
      message: z.string().describe('What is special about it.'),
    }),
  )
  .optional()
  .describe('The first few workloads that do not restart as others do.');

export const restartStatus = {
  notes,
  restartedFor: z
    .string()
    .optional()
    .describe('A keyed digest of the content that the workloads were last restarted for.'),
  restarts: z
    .object({
      uid: z.string().optional().describe('The UID that the digest is keyed with.'),
      owed: restartRecord.shape.owed,
      atSource: restartRecord.optional().describe("The same for the source's own namespace."),
    })
    .optional()
    .describe('What a new controller must know to restart each workload once.'),
};

const targetStatus = reportedStatus.extend({
  ...brakeStatus,
  strandedPlacements,
  servedNamespaces: z
    .array(z.string())
    .optional()
    .describe("For a selector or a pattern in a scoped install, the install's namespaces."),
});

export const accountCounts = {
  matchedAccounts: countField('Chosen ServiceAccounts that exist.'),
  deliveredAccounts: countField('Those among them that refer to their Secret.'),
};

export const accountStatus = targetStatus.extend(accountCounts);

export const copyStatus = targetStatus.extend({
  matchedNamespaces: countField('Target namespaces that exist.'),
  deliveredNamespaces: countField('Those among them whose copy is current.'),
  ...sourceRecord.shape,
  ...contentStatus,
  ...rolloutStatus,
});

export type EngineStatus = ReportedStatus &
  HoldStatus &
  SourceRecord &
  z.infer<z.ZodObject<typeof restartStatus>> & {
    strandedPlacements?: number;
    rollout?: RolloutRecord;
  };
