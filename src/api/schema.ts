import * as z from 'zod';
import type { KubeObject, Resource } from '../base/resource.ts';
import { DNS_LABEL, DNS_SUBDOMAIN } from './names.ts';
import type { copyStatus, EngineStatus, ReportedStatus } from './status.ts';
import { duration } from './times.ts';
import { wavesOf } from './waves.ts';

export interface Column {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  /** 1 shows the column only with `-o wide`. */
  priority?: number;
}

/** Everything that a CRD is generated from. */
export interface KindSchema {
  description: string;
  /** Further labels for the CRD. */
  labels?: Record<string, string>;
  spec: z.ZodType;
  status: z.ZodType;
  columns: Column[];
}

export interface KindDefinition extends KindSchema {
  resource: Resource;
  shortName?: string;
}

export interface CustomObject<Spec, Status> extends KubeObject {
  spec: Spec;
  status?: Status;
}

/**
 * A rule that spans fields, stated twice because two machines check it: as a predicate for files
 * that `keyward rbac` reads, and in CEL for the API server. A refinement alone would be left out of
 * the CRD without a word.
 */
export function withRule<T extends z.ZodType>(
  schema: T,
  holds: (value: z.output<T>) => boolean,
  rule: string,
  message: string,
): T {
  const meta = schema.meta() ?? {};
  const earlier = (meta['x-kubernetes-validations'] as object[] | undefined) ?? [];
  return schema
    .refine(holds, message)
    .meta({ ...meta, 'x-kubernetes-validations': [...earlier, { rule, message }] });
}

/** Several such rules, each given as the arguments of `withRule`. */
export const withRules = <T extends z.ZodType>(
  schema: T,
  ...rules: [holds: (value: z.output<T>) => boolean, rule: string, message: string][]
): T => rules.reduce((ruled, rule) => withRule(ruled, ...rule), schema);

export const namespaceName = z.string().max(63).regex(DNS_LABEL, 'must be a lower-case DNS label');
export const objectName = z.string().max(253).regex(DNS_SUBDOMAIN, 'must be a lower-case DNS name');

const requirement = z.object({
  key: z.string().min(1).max(317).describe('The label to look at.'),
  operator: z
    .enum(['In', 'NotIn', 'Exists', 'DoesNotExist'])
    .describe('How the label relates to the values.'),
  values: z
    .array(z.string().max(63))
    .max(1024)
    .optional()
    .describe('The values, for In and NotIn.'),
});

const cel = (rule: string, message: string) => ({
  'x-kubernetes-validations': [{ rule, message }],
});

/**
 * The API server drops a null unless the field is nullable, and the selector would then choose more
 * than was meant. So the CRD lets nulls in, in order to refuse them. Parsing refuses no empty
 * `matchLabels`, since a stored object may have one; `blankSelector` checks files.
 */
export const labelSelector = z
  .object({
    matchLabels: z
      .record(z.string(), z.string().max(63).meta({ nullable: true }))
      .optional()
      .meta({
        description: 'Labels that must all be present. If given, at least one.',
        nullable: true,
        // On older servers, a rule in CEL would also refuse each write of a stored object's status.
        minProperties: 1,
        maxProperties: 256,
        ...cel('self.all(key, type(self[key]) == string)', 'each label needs a value'),
      }),
    matchExpressions: z
      .array(
        withRule(
          requirement,
          ({ operator, values = [] }) => ['In', 'NotIn'].includes(operator) === values.length > 0,
          "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
          'In and NotIn need values; Exists and DoesNotExist take none',
        ),
      )
      .max(64)
      .optional()
      .meta({ description: 'Requirements that must all hold.', nullable: true }),
  })
  .meta(
    // A null counts towards the size, while `has` takes it for absent.
    cel(
      'size(dyn(self)) == (has(self.matchLabels) ? 1 : 0) + (has(self.matchExpressions) ? 1 : 0)',
      'matchLabels and matchExpressions may be left out, but not blank',
    ),
  );

export type LabelSelector = z.infer<typeof labelSelector>;

export const serviceAccountName = objectName
  .optional()
  .describe(
    "An account in the object's namespace to make its requests as, so that RBAC decides what it reaches. Make one for the purpose.",
  );

export const suspend = z
  .boolean()
  .optional()
  .describe(
    'While true, Keyward changes nothing for this object, and deleting it leaves what it made.',
  );

export const withdrawAfter = duration
  .default('5m')
  .describe(
    'How long the content of a source that is deleted, or no longer exported, stays with the targets.',
  );

/** The fields of the kinds that have targets. */
export const brakeFields = {
  suspend,
  maxWithdrawals: z
    .union(
      [z.int().min(0), z.string().regex(/^(100|[1-9]?[0-9])%$/)],
      'must be a whole number, or a percentage such as "10%"',
    )
    .optional()
    .meta({
      description:
        'A number, or a percentage of the targets served. If more would lose what they hold within five minutes, the rest keep it until keyward approve. Left out, half and at least one; "100%" is no limit.',
      'x-kubernetes-int-or-string': true,
      'x-kubernetes-validations': [
        {
          rule: "type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",
          message: 'must be a whole number, or a percentage such as "10%"',
        },
      ],
      maxLength: 4,
    }),
};

export type BrakeFields = z.infer<z.ZodObject<typeof brakeFields>>;

// Each star adds to the cost of a match, in the API server's policies too.
const glob = z
  .string()
  .min(1)
  .max(63)
  .regex(
    /^[-a-z0-9?]*(\*[-a-z0-9?]*){0,4}$/,
    'must be a namespace name in which ? stands for one character, and up to four * for any number',
  );

export const namespaceChoice = z.object({
  names: z.array(namespaceName).max(2048).optional().describe('Namespaces by name.'),
  selector: labelSelector
    .optional()
    .describe(
      'Namespaces by label; {} is all. Those annotated keyward.dev/exclude: "true" are skipped.',
    ),
  patterns: z
    .array(glob)
    .max(64)
    .optional()
    .describe(
      'Namespaces whose whole name matches, with * and ?. Those annotated keyward.dev/exclude: "true" are skipped.',
    ),
  exclude: z
    .array(glob)
    .max(256)
    .optional()
    .describe('Names or patterns that are left out, whatever else chooses them.'),
});

export type NamespaceChoice = z.infer<typeof namespaceChoice>;

/** The fields of the kinds that serve accounts across namespaces. */
export const targetFields = {
  namespaces: namespaceChoice
    .optional()
    .describe(
      "The target namespaces: the names, the selector and the patterns, united. Left out, the object's own.",
    ),
  attachTo: z
    .array(
      z
        .string()
        .max(253)
        .regex(new RegExp(`^\\*$|${DNS_SUBDOMAIN.source}`), 'must be a ServiceAccount name or *'),
    )
    .max(64)
    .default(['default'])
    .describe('The ServiceAccounts to serve in each target namespace. ["*"] is all, and [] none.'),
  serviceAccountName,
  ...brakeFields,
};

export const namespaceWaves = wavesOf({
  namespaces: namespaceChoice.describe('Those of the target namespaces that are in this wave.'),
});

type TargetSpec = z.infer<z.ZodObject<typeof targetFields>>;

export type ReportedObject = CustomObject<unknown, ReportedStatus>;

/** An object of any kind that has targets. A kind has those of the fields that apply to it. */
export type DeliveringObject = CustomObject<
  BrakeFields & { serviceAccountName?: string },
  EngineStatus
>;

/** An object that delivers across namespaces. One with no `attachTo` serves no accounts. */
export type TargetingObject = CustomObject<
  Omit<TargetSpec, 'attachTo'> &
    Partial<Pick<TargetSpec, 'attachTo'>> & { waves?: z.infer<typeof namespaceWaves> },
  z.infer<typeof copyStatus>
>;
