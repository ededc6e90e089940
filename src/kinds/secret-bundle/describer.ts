import type { Describer } from '../describer.ts';
import { bundleSecretNames, derivedSecretNames } from './names.ts';
import type { SecretBundle } from './schema.ts';

export const describer: Describer<SecretBundle> = {
  sources: (object) =>
    bundleSecretNames(object).map((name) => ({ namespace: object.metadata.namespace, name })),
  progress(object) {
    const matched = derivedSecretNames(object).length - (object.status?.collected?.length ?? 0);
    return [{ noun: 'derived Secrets', matched, delivered: object.status?.derivedSecrets ?? 0 }];
  },
  details: ({ spec, status }) => [
    `${spec.profile} bundle ${status?.fingerprint ?? 'not generated yet'}`,
    ...(status?.keys ?? []).flatMap(({ name, expires }) =>
      expires ? `${name} expires ${expires}` : [],
    ),
  ],
};
