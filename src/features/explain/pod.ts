import { messageOf } from '../../base/errors.ts';
import { keyOf, type Ref } from '../../base/resource.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { PODS, SECRETS, SERVICE_ACCOUNTS } from '../../kube/resources.ts';
import { authFileOf, PULL_SECRET_TYPES } from '../../registry/auth-file.ts';
import type { Keyring } from './choice.ts';

export interface Gathered {
  keyrings: Keyring[];
  notes: string[];
}

/** A read that the caller may not make becomes a note, and the rest of the explanation goes on. */
export async function orNote<T>(read: Promise<T>, what: string, notes: string[]): Promise<T | 'denied'> {
  try {
    return await read;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    notes.push(`you may not read ${what}, so it is left out of this answer`);
    return 'denied';
  }
}

export async function gatherForPod(client: Client, ref: Required<Ref>): Promise<Gathered> {
  const pod = await client.get(PODS, ref);
  if (!pod) throw new Error(`there is no pod ${keyOf(ref)}`);
  const { namespace } = ref;
  const names = (references: { name?: string }[] | undefined) => references?.flatMap(({ name }) => name || []) ?? [];
  const [accountName, own] = [pod.spec?.serviceAccountName ?? 'default', names(pod.spec?.imagePullSecrets)];
  const notes = [`the pod runs as ${accountName}, and its pull Secrets are: ${own.join(', ') || 'none'}`];

  const account = await orNote(
    client.get(SERVICE_ACCOUNTS, { namespace, name: accountName }),
    `the account ${accountName}`,
    notes,
  );
  const late = account === 'denied' ? [] : names(account?.imagePullSecrets).filter((name) => !own.includes(name));
  if (late.length > 0) {
    const cause =
      own.length === 0
        ? 'was created before its account got that reference'
        : 'was created before its account got that reference, or names its own';
    notes.push(`its account has ${late.join(', ')} and the pod does not: it ${cause}; recreate the pod`);
  }

  const keyrings: Keyring[] = [];
  for (const name of new Set(own)) {
    const secret = await orNote(client.get(SECRETS, { namespace, name }), `the Secret ${name}`, notes);
    if (secret === 'denied') continue;
    const [format] = Object.entries(PULL_SECRET_TYPES).find(([, type]) => type === secret?.type) ?? [];
    if (!secret || !format) {
      notes.push(
        secret
          ? `the Secret ${name} has the type ${secret.type}, which kubelet skips`
          : `the Secret ${name} does not exist`,
      );
      continue;
    }
    try {
      const file = authFileOf({ [`.${format}`]: secret.data?.[`.${format}`] ?? '' });
      if (file.flat === (format === 'dockercfg')) keyrings.push({ origin: `secret/${name}`, file });
      else
        notes.push(
          `in the Secret ${name}, kubelet needs the entries ${file.flat ? 'under "auths"' : 'at the top level'}, and sees none`,
        );
    } catch (error) {
      notes.push(`the Secret ${name} is unusable: ${messageOf(error)}`);
    }
  }
  return { keyrings, notes };
}
