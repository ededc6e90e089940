import { GROUP } from '../api/names.ts';
import { type Client, retryOnConflict } from '../kube/client.ts';
import { isNotFound } from '../kube/errors.ts';
import { SERVICE_ACCOUNTS, type ServiceAccount } from '../kube/resources.ts';
import type { WatchSet } from '../kube/shared-watches.ts';
import { type Target, targetOf } from './change.ts';
import { Cache } from './drivers/cache.ts';

export type Accounts = Cache<ServiceAccount>;

const ACCOUNT_WATCH = {
  resource: SERVICE_ACCOUNTS,
  project({ metadata, imagePullSecrets, secrets }: ServiceAccount): ServiceAccount {
    const { namespace, name, uid, resourceVersion } = metadata;
    const ours = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
      key.startsWith(`${GROUP}/`),
    );
    return {
      metadata: { namespace, name, uid, resourceVersion, annotations: Object.fromEntries(ours) },
      imagePullSecrets,
      secrets,
    };
  },
};

/**
 * `changed` is told of an account that has changed, if `concerns` holds for it before or after;
 * with none, any may have.
 */
export function watchAccounts(
  watches: WatchSet,
  client: Client,
  changed: (account?: Target) => void,
  concerns: (account: ServiceAccount) => boolean = () => true,
): Accounts {
  return new Cache(watches, client, ACCOUNT_WATCH, (update) => {
    if (!update) return changed();
    const { before, after } = update;
    const account = after ?? before;
    const matters = (after && concerns(after)) || (before && concerns(before));
    if (account && matters) changed(targetOf(SERVICE_ACCOUNTS.kind, account.metadata));
  });
}

export const refersTo = (references: { name?: string }[] | undefined, name: string) =>
  !!references?.some((reference) => reference.name === name);

/** A reference to add or remove, and the annotation that goes with it. */
export interface ReferenceEdit {
  secretName: string;
  lists: ('imagePullSecrets' | 'secrets')[];
  annotation: string;
  /** With a value the reference is added; without one, it and the annotation are removed. */
  value?: string;
}

/** The edit that takes a reference out again, and the object that it was added for. */
export type AddedReference = ReferenceEdit & { owner: string };

/**
 * Each list is atomic, so it is written whole and on condition that the account is as it was read.
 * After a conflict the edit is made to the account as it then is, which is how a concurrent edit
 * survives.
 */
export async function editAccount(
  client: Client,
  accounts: Pick<Accounts, 'record' | 'forget'>,
  seen: ServiceAccount,
  edit: ReferenceEdit,
): Promise<void> {
  const markOf = ({ metadata }: ServiceAccount) =>
    `${metadata.uid} ${metadata.annotations?.[edit.annotation]}`;
  await retryOnConflict(async (again) => {
    const account = again ? await client.get(SERVICE_ACCOUNTS, seen.metadata) : seen;
    if (!account) return accounts.forget(seen);
    // The edit was planned on that mark, so another one calls for another plan.
    if (markOf(account) !== markOf(seen)) return accounts.record(account);
    try {
      accounts.record(
        await client.patch(SERVICE_ACCOUNTS, account.metadata, patchFor(account, edit)),
      );
    } catch (error) {
      if (!isNotFound(error)) throw error;
      accounts.forget(account);
    }
  });
}

function patchFor(
  account: ServiceAccount,
  { secretName, lists, annotation, value }: ReferenceEdit,
): object {
  const edited = lists.map((list): [string, object[]] => {
    const present: { name?: string }[] = account[list] ?? [];
    if (value === undefined) return [list, present.filter(({ name }) => name !== secretName)];
    return [list, refersTo(present, secretName) ? present : [...present, { name: secretName }]];
  });
  const metadata = {
    resourceVersion: account.metadata.resourceVersion,
    annotations: { [annotation]: value ?? null },
  };
  return { metadata, ...Object.fromEntries(edited) };
}
