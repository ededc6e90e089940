import * as z from 'zod';
import { brakeStatus } from '../../api/holds.ts';
import { type CustomObject, type KindSchema, suspend, targetFields } from '../../api/schema.ts';
import {
  conditionFields,
  copyStatus,
  countField,
  reportedStatus,
  restartStatus,
} from '../../api/status.ts';
import { duration } from '../../api/times.ts';

const PERCENTAGE = '^(100|[1-9][0-9]?)%$';
const NO_LIMIT = 'must be a whole number above 0, or a percentage such as "10%"';

const spec = z.object({
  namespaces: targetFields.namespaces,
  workloads: z
    .enum(['Annotated', 'All'])
    .default('Annotated')
    .describe(
      'Annotated: those with keyward.dev/restart-on-change: "true", or with Reloader\'s annotations. All: every one that does not set that to "false".',
    ),
  trigger: z
    .enum(['DataChange', 'AnyWrite'])
    .default('DataChange')
    .describe(
      "DataChange needs MutatingAdmissionPolicy. AnyWrite does not, and also counts an edit of a Secret's labels or annotations.",
    ),
  settle: duration
    .default('10s')
    .describe(
      "How long a workload's sources must be still before it rolls. One that never is delays it by ten times this at most.",
    ),
  maxConcurrent: z
    .union([z.int().min(1), z.string().regex(new RegExp(PERCENTAGE))], NO_LIMIT)
    .optional()
    .meta({
      description:
        'How many workloads may roll at once: a number, or a percentage of them. Left out, 10% and at least 3.',
      'x-kubernetes-int-or-string': true,
      'x-kubernetes-validations': [
        {
          rule: `type(self) == int ? self >= 1 : self.matches('${PERCENTAGE}')`,
          message: NO_LIMIT,
        },
      ],
      maxLength: 4,
    }),
  progressDeadline: duration
    .default('10m')
    .describe(
      'If a workload that was available is not so again by then, the others that wait on a source of the same kind and name do not roll.',
    ),
  suspend,
});

const status = reportedStatus.extend({
  held: brakeStatus.held,
  lastApproval: brakeStatus.lastApproval,
  servedNamespaces: copyStatus.shape.servedNamespaces,
  matchedNamespaces: copyStatus.shape.matchedNamespaces,
  workloads: countField('The workloads that it covers.'),
  waiting: countField('Those among them that are owed a restart.'),
  rolling: countField('Those that have been restarted, and are not available again yet.'),
  notes: restartStatus.notes,
  observedTargets: z
    .string()
    .optional()
    .describe(
      'A digest of the workloads, and of the versions of their ConfigMaps, that this status describes, for keyward wait.',
    ),
});

export type RestartPolicy = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const restartPolicySchema: KindSchema = {
  description:
    'Rolls Deployments, StatefulSets and DaemonSets when a Secret or ConfigMap that they use changes, with no access to those Secrets.',
  spec,
  status,
  columns: [
    { name: 'Workloads', type: 'integer', jsonPath: '.status.workloads' },
    { name: 'Waiting', type: 'integer', jsonPath: '.status.waiting' },
    { name: 'Rolling', type: 'integer', jsonPath: '.status.rolling' },
  ],
};

export const revisionReviewSchema: KindSchema = {
  description:
    'A question to the API server, asked by dry run and never stored: which of these Secrets have changed? An admission policy answers in warnings.',
  spec: z.object({
    revisions: z
      .record(z.string(), z.string().max(64))
      .optional()
      .describe('By the name of a Secret in this namespace: the resourceVersion that is known.'),
  }),
  status: z.object({ observedGeneration: conditionFields.observedGeneration }),
  columns: [],
};
