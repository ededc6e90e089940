import { ATTACHMENT_PREFIX, attachmentKey } from '../api/targets.ts';
import { InputError } from '../base/errors.ts';
import type { AddedReference } from '../delivery/accounts.ts';
import type { ServiceAccount } from '../kube/resources.ts';
import type { Describer } from './describer.ts';
import { KINDS } from './index.ts';
import type { Kind } from './kind.ts';

export type DescribedKind = Kind & Describer;

/** Every kind, with its describer loaded. */
export const DESCRIBED_KINDS: DescribedKind[] = await Promise.all(
  KINDS.map(async (kind) => ({ ...kind, ...(await kind.describer()).describer })),
);

/**
 * Takes a kind as kubectl does: singular, plural or short, in any case, with or without the group.
 */
export function kindNamed(word: string): DescribedKind {
  const name = word.toLowerCase().replace(/(\.v1alpha1)?\.keyward\.dev$/, '');
  const kind = DESCRIBED_KINDS.find(({ resource, shortName }) =>
    [resource.kind.toLowerCase(), resource.plural, shortName].includes(name),
  );
  if (kind) return kind;
  throw new InputError(
    `unknown kind "${word}"; use ${DESCRIBED_KINDS.map(({ resource }) => resource.kind.toLowerCase()).join(', ')}`,
  );
}

/** What Keyward has added to an account for any object, going by its annotations. */
export function referencesAddedTo(account: ServiceAccount): AddedReference[] {
  return Object.entries(account.metadata.annotations ?? {}).flatMap(([annotation, value]) => {
    if (!annotation.startsWith(ATTACHMENT_PREFIX))
      return DESCRIBED_KINDS.flatMap(
        (kind) => kind.referenceIn?.(account, annotation, value) ?? [],
      );
    // The annotation holds only a digest of the copy's name, so a reference that is gone has none.
    const { name: secretName = '' } =
      account.imagePullSecrets?.find(({ name = '' }) => attachmentKey(name) === annotation) ?? {};
    return { owner: value, secretName, lists: secretName ? ['imagePullSecrets'] : [], annotation };
  });
}
