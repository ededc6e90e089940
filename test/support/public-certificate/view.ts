import { copyingView } from '../../../src/kinds/copying-view.ts';
import type { View } from '../../../src/kinds/view.ts';
import { CERTIFICATES, copyOf, sourcesOf } from './names.ts';
import type { PublicCertificate } from './schema.ts';

export const view: View<PublicCertificate> = {
  ...copyingView(CERTIFICATES, copyOf, sourcesOf),
  details: (object) => [`published as ${copyOf(object).name}`],
};
