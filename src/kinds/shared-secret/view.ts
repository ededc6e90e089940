import { SHARED_SECRETS } from '../../api/kinds.ts';
import { copyingView } from '../copying-view.ts';
import type { View } from '../view.ts';
import { copyOf, restartsOf, sourcesOf } from './names.ts';
import type { SharedSecret } from './schema.ts';

export const view: View<SharedSecret> = {
  ...copyingView(SHARED_SECRETS, copyOf, sourcesOf),
  details: (object) => [
    `copied as ${copyOf(object).kind} ${copyOf(object).name}`,
    ...restartsOf(object).map(({ kind, name }) => `restarts ${kind} ${name}`),
  ],
  predecessor: ({ spec }) => spec.adoptFrom,
};
