import pLimit from 'p-limit';
import type { Install } from '../../api/install.ts';
import { mayBeClone, ownerOf, viaOf } from '../../api/marks.ts';
import { LABELS } from '../../api/names.ts';
import { keyOf } from '../../base/resource.ts';
import { targetOf } from '../../delivery/change.ts';
import { type DescribedKind, referencesAddedTo } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { dataResource } from '../../kube/config-maps.ts';
import { SECRETS, SERVICE_ACCOUNTS } from '../../kube/resources.ts';
import { listServed } from '../../rbac/live-objects.ts';
import { deletion, type Leftover } from './leftover.ts';
import type { Owners } from './owners.ts';

export async function findCopies(
  client: Client,
  install: Install,
  kinds: DescribedKind[],
): Promise<Leftover[]> {
  const sorts = kinds.flatMap(({ prunable = [] }) => prunable);
  const found: Leftover[] = [];
  for (const { kind, role } of new Map(
    sorts.map((one) => [`${one.kind} ${one.role}`, one]),
  ).values()) {
    const resource = dataResource(kind);
    const selection = { labelSelector: `${LABELS.role}=${role}`, metadataOnly: true };
    for (const object of await listServed(client, install, resource, selection)) {
      const owner = ownerOf(object, role);
      if (!owner || object.metadata.deletionTimestamp) continue;
      const kept = mayBeClone(object) ? 'it may be a clone' : undefined;
      const sources = role === 'copy' ? viaOf(object) : undefined;
      found.push({ ...deletion('copy', owner, resource, object), kept, sources });
    }
  }
  return found;
}

/** Deleting another object's source would withdraw all that object's copies too. */
export function spareCopies(copies: Leftover[], owners: Owners): Leftover[] {
  return copies.map((copy) => {
    const reader = owners.readerOf(copy.target);
    return reader ? { ...copy, kept: `it is a source of ${reader}` } : copy;
  });
}

export async function findReferences(client: Client, install: Install): Promise<Leftover[]> {
  const accounts = await listServed(client, install, SERVICE_ACCOUNTS);
  return accounts.flatMap((account) =>
    referencesAddedTo(account).map(({ owner, ...edit }) => ({
      owner,
      what: 'reference',
      target: targetOf(SERVICE_ACCOUNTS.kind, account.metadata),
      removal: { action: 'detach', account, edit },
    })),
  );
}

/** An account goes on using a Secret that stays, such as a clone, or one that its team has kept. */
export async function spareReferences(
  client: Client,
  references: Leftover[],
  copies: Leftover[],
): Promise<Leftover[]> {
  const going = new Set(
    copies
      .filter(({ kept, target }) => !kept && target.kind === SECRETS.kind)
      .map(({ target }) => keyOf(target)),
  );
  const inUse = new Set<Leftover>();
  await pLimit(16).map(references, async (reference) => {
    const { removal, target } = reference;
    if (removal.action !== 'detach' || !removal.edit.secretName) return;
    const ref = { namespace: target.namespace, name: removal.edit.secretName };
    if (going.has(keyOf(ref))) return;
    const secret = await client.get(SECRETS, ref, true);
    if (secret && !secret.metadata.deletionTimestamp) inUse.add(reference);
  });
  return references.map((reference) =>
    inUse.has(reference) ? { ...reference, kept: 'the Secret that it names stays' } : reference,
  );
}
