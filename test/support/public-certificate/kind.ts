import type { Kind } from '../../../src/kinds/kind.ts';
import { CERTIFICATES } from './names.ts';
import type { PublicCertificate } from './schema.ts';

/** The example of docs/architecture.md. It is no part of the program. */
export const kind: Kind<PublicCertificate> = {
  resource: CERTIFICATES,
  shortName: 'pcert',
  feature: 'sharing',
  confinedBy: () => ['configmaps'],
  prunable: [{ kind: 'ConfigMap', role: 'copy' }],
  declare: () => import('./permissions.ts'),
  describer: () => import('./describer.ts'),
  load: () => import('./run.ts'),
  format: async () => (await import('./run.ts')).FORMAT,
};
