import * as z from 'zod';
import { COPIERS } from '../../api/copiers.ts';
import { GROUP, LABELS } from '../../api/names.ts';
import {
  brakeFields,
  type CustomObject,
  type KindSchema,
  namespaceName,
  namespaceWaves,
  objectName,
  serviceAccountName,
  targetFields,
  withdrawAfter,
  withRule,
  withRules,
} from '../../api/schema.ts';
import { copyStatus, restartStatus } from '../../api/status.ts';

const dataKind = z.enum(['Secret', 'ConfigMap']);

const dataKey = withRule(
  z
    .string()
    .max(253)
    .regex(/^[-._a-zA-Z0-9]+$/, 'must be letters, digits, -, _ and .'),
  (key) => key !== '.' && !key.startsWith('..'),
  "self != '.' && !self.startsWith('..')",
  'must not be . or begin with ..',
);

const MAX_MARKS = 32;
const MARK_KEY =
  '^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$';

/** A copy whose type changes is deleted first, so what would make it invalid is refused here. */
function marks(value: z.ZodString, description: string) {
  const record = z
    .record(z.string().max(317), value)
    .refine((all) => Object.keys(all).length <= MAX_MARKS, `must have at most ${MAX_MARKS} keys`)
    .meta({ description, maxProperties: MAX_MARKS });
  const valid = withRule(
    record,
    (all) => Object.keys(all).every((key) => new RegExp(MARK_KEY).test(key)),
    `self.all(key, key.matches('${MARK_KEY}'))`,
    'each key must be a name, perhaps after a DNS name and a slash',
  );
  return withRule(
    valid,
    (all) =>
      Object.keys(all).every((key) => !key.startsWith(`${GROUP}/`) && key !== LABELS.managedBy),
    `self.all(key, !key.startsWith('${GROUP}/') && key != '${LABELS.managedBy}')`,
    `${LABELS.managedBy} and the keys under ${GROUP}/ are Keyward's own`,
  ).optional();
}

const source = z.object({
  name: objectName.describe('The name of the Secret or ConfigMap.'),
  namespace: namespaceName.optional().describe("Its namespace. Left out, the object's own."),
  kind: dataKind.default('Secret').describe('Whether it is a Secret or a ConfigMap.'),
});

const target = z.object({
  name: objectName.optional().describe("The name of each copy. Left out, the source's."),
  kind: dataKind
    .optional()
    .describe("The kind of each copy. Left out, the source's, or Secret with a template."),
  type: z
    .string()
    .min(1)
    .max(253)
    .optional()
    .describe("The type of a Secret. Left out, the source's, or Opaque with keys or a template."),
  labels: marks(
    z
      .string()
      .max(63)
      .regex(/^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$/, 'must be a label value'),
    "Labels for each copy. None of the source's is copied.",
  ),
  annotations: marks(
    z.string().max(4096),
    "Annotations for each copy. None of the source's is copied.",
  ),
});

const key = z.object({
  from: dataKey.describe('A key of the source.'),
  to: dataKey.optional().describe('Its name in the copy. Left out, the same.'),
});

const workload = z.object({
  kind: z.enum(['Deployment', 'StatefulSet', 'DaemonSet']).describe('The kind of the workload.'),
  name: objectName.describe('Its name.'),
});

const namedSource = z.object({
  as: z
    .string()
    .max(63)
    .regex(/^[-_a-zA-Z0-9]+$/, 'must be letters, digits, - and _')
    .describe('What the template calls it.'),
  ...source.shape,
});

const MAX_KEYS = 64;

const template = withRule(
  z
    .record(z.string(), z.string())
    .refine(
      (all) => Object.keys(all).length > 0 && Object.keys(all).length <= MAX_KEYS,
      `must have 1 to ${MAX_KEYS} keys`,
    )
    .meta({
      description: `The text of each key of the copy. \${as.key} is a source's value, which may be followed by one of the filters url, json, base64 and pem.`,
      minProperties: 1,
      maxProperties: MAX_KEYS,
    }),
  (all) => Object.keys(all).every((name) => dataKey.safeParse(name).success),
  "self.all(key, size(key) <= 253 && key.matches('^[-._a-zA-Z0-9]+$') && key != '.' && !key.startsWith('..'))",
  'each key must be letters, digits, -, _ and ., and must not be . or begin with ..',
);

const fields = z.object({
  source: source.optional().describe('What to copy.'),
  sources: withRule(
    z.array(namedSource).min(1).max(16),
    (all) => new Set(all.map((one) => one.as)).size === all.length,
    'self.all(a, self.exists_one(b, a.__as__ == b.__as__))',
    'two sources must not have the same as',
  )
    .optional()
    .describe('In place of source: what the template is filled from.'),
  template: template.optional(),
  target: target.optional().describe('What each copy is called, and how it is marked.'),
  keys: withRule(
    z.array(key).min(1).max(64),
    (keys) => new Set(keys.map(({ from, to = from }) => to)).size === keys.length,
    'self.all(a, self.exists_one(b, (has(a.to) ? a.to : a.from) == (has(b.to) ? b.to : b.from)))',
    'two keys must not have the same name in the copy',
  )
    .optional()
    .describe('Only these keys, perhaps renamed. Left out, all.'),
  namespaces: targetFields.namespaces,
  restart: z
    .array(workload)
    .max(32)
    .optional()
    .describe('Workloads in the target namespaces that roll once when the content changes.'),
  adoptFrom: z
    .enum(COPIERS)
    .optional()
    .describe(
      "Take over, in place, this copier's copies of the source, unless they have keys of their own.",
    ),
  waves: namespaceWaves,
  withdrawAfter,
  serviceAccountName,
  ...brakeFields,
});

const TARGET_KIND =
  "(has(self.target) && has(self.target.kind) ? self.target.kind : has(self.source) ? self.source.kind : 'Secret')";

const spec = withRules(
  fields,
  [
    (one) => !one.source !== !one.sources && !one.sources === !one.template,
    'has(self.source) != has(self.sources) && has(self.sources) == has(self.template)',
    'give either source, or sources with a template',
  ],
  [
    (one) => !one.template || !!one.target?.name,
    '!has(self.template) || (has(self.target) && has(self.target.name))',
    'a template needs target.name',
  ],
  [
    (one) => !one.template || !one.keys,
    '!has(self.template) || !has(self.keys)',
    'a template names the keys of the copy itself, so leave keys out',
  ],
  [
    (one) => one.source?.kind !== 'Secret' || one.target?.kind !== 'ConfigMap' || !!one.keys,
    `!has(self.source) || self.source.kind == 'ConfigMap' || ${TARGET_KIND} != 'ConfigMap' || has(self.keys)`,
    'to turn a Secret into a ConfigMap, name the keys that are not secret',
  ],
  [
    (one) => !one.target?.type || (one.target.kind ?? one.source?.kind) !== 'ConfigMap',
    `!has(self.target) || !has(self.target.type) || ${TARGET_KIND} == 'Secret'`,
    'a ConfigMap has no type',
  ],
  [
    (one) =>
      !one.adoptFrom || (!!one.source && (one.target?.kind ?? one.source.kind) === one.source.kind),
    `!has(self.adoptFrom) || (has(self.source) && ${TARGET_KIND} == self.source.kind)`,
    'adoptFrom needs one source, and copies of its kind',
  ],
);

const status = copyStatus.extend(restartStatus);

export type SharedSecret = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const sharedSecretSchema: KindSchema = {
  description:
    'Copies a Secret or ConfigMap into other namespaces, or builds one from several, and restarts workloads when it changes.',
  spec,
  status,
  columns: [
    { name: 'Source', type: 'string', jsonPath: '.spec.source.name' },
    { name: 'Namespaces', type: 'integer', jsonPath: '.status.matchedNamespaces' },
    { name: 'Delivered', type: 'integer', jsonPath: '.status.deliveredNamespaces' },
  ],
};
