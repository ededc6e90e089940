import { describeCopies } from '../../../src/kinds/describe-copies.ts';
import type { Describer } from '../../../src/kinds/describer.ts';
import { CERTIFICATES, copyOf, sourcesOf } from './names.ts';
import type { PublicCertificate } from './schema.ts';

export const describer: Describer<PublicCertificate> = {
  ...describeCopies(CERTIFICATES, copyOf, sourcesOf),
  details: (object) => [`published as ${copyOf(object).name}`],
};
