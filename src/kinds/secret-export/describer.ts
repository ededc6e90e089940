import { exportedBy } from '../../api/copies.ts';
import type { SecretExport } from '../../api/secret-export.ts';
import { firstFew } from '../../base/text.ts';
import type { Describer } from '../describer.ts';

export const describer: Describer<SecretExport> = {
  sources: exportedBy,
  progress: (object) => [
    { noun: 'sources', matched: exportedBy(object).length, delivered: object.status?.offered ?? 0 },
  ],
  details: ({ spec: { to } }) => {
    const ways = [
      ...(to.names ?? []),
      ...(to.patterns ?? []),
      ...(to.selector ? ['a selector'] : []),
    ];
    return [`offered to ${firstFew(ways, ways.length) || 'no namespace'}`];
  },
};
