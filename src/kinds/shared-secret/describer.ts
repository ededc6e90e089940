import { SHARED_SECRETS } from '../../api/kinds.ts';
import { describeCopies } from '../describe-copies.ts';
import type { Describer } from '../describer.ts';
import { copyOf, restartsOf, sourcesOf } from './names.ts';
import type { SharedSecret } from './schema.ts';

export const describer: Describer<SharedSecret> = {
  ...describeCopies(SHARED_SECRETS, copyOf, sourcesOf),
  details: (object) => [
    `copied as ${copyOf(object).kind} ${copyOf(object).name}`,
    ...restartsOf(object).map(({ kind, name }) => `restarts ${kind} ${name}`),
  ],
  predecessor: ({ spec }) => spec.adoptFrom,
};
