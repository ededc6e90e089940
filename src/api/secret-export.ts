import * as z from 'zod';
import {
  type CustomObject,
  type KindSchema,
  namespaceChoice,
  objectName,
  suspend,
  withRule,
} from './schema.ts';
import { countField, reportedStatus } from './status.ts';

/** Admission asks about each name, and has the budget for about this many questions. */
const MAX_EXPORTED = 10;

const names = z.array(objectName).max(MAX_EXPORTED).optional();

const spec = withRule(
  z.object({
    secrets: names.describe("Secrets in the export's namespace, by name."),
    configMaps: names.describe("ConfigMaps in the export's namespace, by name."),
    to: namespaceChoice.describe('The namespaces that may use them as sources.'),
    suspend,
  }),
  ({ secrets = [], configMaps = [] }) => secrets.length + configMaps.length > 0,
  '(has(self.secrets) && size(self.secrets) > 0) || (has(self.configMaps) && size(self.configMaps) > 0)',
  'name at least one Secret or ConfigMap',
);

const status = reportedStatus.extend({
  offered: countField('The named Secrets and ConfigMaps that exist and can be read.'),
});

export type SecretExport = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const secretExportSchema: KindSchema = {
  description:
    'Lets objects in other namespaces use some Secrets and ConfigMaps of this one as their sources.',
  spec,
  status,
  columns: [{ name: 'Offered', type: 'integer', jsonPath: '.status.offered' }],
};
