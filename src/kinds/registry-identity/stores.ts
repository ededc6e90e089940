import { ACCOUNT_NAME, ACCOUNT_UID } from '../../api/issuance.ts';
import { ownerOf } from '../../api/marks.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import type { Cache } from '../../delivery/drivers/cache.ts';
import {
  applySecret,
  forTrial,
  secretFor,
  type WantedSecret,
} from '../../delivery/owned-secret.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError, classify, hasStatus, isNotFound } from '../../kube/errors.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { PULL_SECRET_TYPES } from '../../registry/auth-file.ts';
import { REFUSALS } from './refusals.ts';

/**
 * What stands at a Secret's name. One that is `spent` is ours but cannot be updated, and has to be
 * replaced.
 */
export type Occupant =
  | { state: 'missing' }
  | { state: 'foreign'; why: string }
  | { state: 'ours' | 'spent'; uid: string | undefined };

const FOREIGN = "it exists and is not Keyward's";
const OTHER_PAIR = 'another account and identity give the same name';

/** The Secrets of an identity, under one of the two kinds of access. */
export interface Store {
  /** `knownUid` is the Secret that the account's record names. */
  inspect(wanted: WantedSecret, knownUid: string | undefined): Promise<Occupant>;
  /** Finds out, with a dry run, whether a new Secret would be accepted. */
  tryCreate(wanted: WantedSecret): Promise<unknown>;
  /** Returns its UID. */
  create(wanted: WantedSecret): Promise<string>;
  fill(wanted: WantedSecret, uid: string): Promise<void>;
  remove(wanted: WantedSecret, uid: string | undefined): Promise<void>;
}

export function occupantOf(wanted: WantedSecret, existing: Secret | undefined): Occupant {
  if (!existing) return { state: 'missing' };
  const { uid, annotations } = existing.metadata;
  const owner = ownerOf(existing, 'identity');
  if (!owner) return { state: 'foreign', why: FOREIGN };
  if (
    owner !== wanted.owner.name ||
    annotations?.[ACCOUNT_NAME] !== wanted.annotations?.[ACCOUNT_NAME]
  )
    return { state: 'foreign', why: OTHER_PAIR };
  const spent =
    existing.immutable ||
    existing.type !== wanted.type ||
    annotations?.[ACCOUNT_UID] !== wanted.annotations?.[ACCOUNT_UID];
  return { state: spent ? 'spent' : 'ours', uid };
}

/** For accounts listed by name: their Secrets are granted by name, and watched. */
export function namedStore(client: Client, secrets: Cache<Secret>): Store {
  return {
    inspect: (wanted) => Promise.resolve(occupantOf(wanted, secrets.get(wanted.ref))),
    tryCreate: (wanted) => client.createByName(SECRETS, forTrial(wanted), { dryRun: true }),
    async create(wanted) {
      const created = await client.createByName(SECRETS, secretFor(wanted));
      secrets.record(created);
      return created.metadata.uid ?? '';
    },
    async fill(wanted, uid) {
      const existing = secrets.get(wanted.ref);
      if (existing?.metadata.uid !== uid)
        throw new ApiError(409, { message: 'the Secret was deleted meanwhile' });
      await applySecret(client, { action: 'update', wanted, existing }, secrets);
    },
    async remove({ ref }, uid) {
      await client.delete(SECRETS, { ...ref, uid });
      secrets.forget({ metadata: { ...ref, uid } });
    },
  };
}

/**
 * For `*`: nothing can be read, so a dry-run update asks the admission policy whose the Secret is.
 */
export function writeOnlyStore(client: Client): Store {
  const tryUpdate = async (wanted: WantedSecret): Promise<Occupant | 'invalid'> => {
    try {
      const options = { dryRun: true, metadataOnly: true };
      const { metadata } = await client.update(SECRETS, secretFor(wanted), options);
      return { state: 'ours', uid: metadata.uid };
    } catch (error) {
      if (isNotFound(error)) return { state: 'missing' };
      if (hasStatus(error, 422) && error.message.includes('immutable')) return 'invalid';
      if (!hasStatus(error, 403)) throw error;
      const says = (words: string) => error.message.includes(words);
      if (says(REFUSALS.earlierAccount)) return { state: 'spent', uid: undefined };
      if (says(REFUSALS.otherPair)) return { state: 'foreign', why: OTHER_PAIR };
      if (says('ValidatingAdmissionPolicy') && says('Keyward may'))
        return { state: 'foreign', why: FOREIGN };
      throw error;
    }
  };
  return {
    async inspect(wanted, knownUid) {
      const occupant = await tryUpdate(wanted);
      if (occupant !== 'invalid') return occupant;
      // Validation runs before the policy, so this says nothing yet of whose it is. It may be ours
      // in the other format.
      const [format, type] =
        Object.entries(PULL_SECRET_TYPES).find(([, other]) => other !== wanted.type) ?? [];
      const other = await tryUpdate({
        ...wanted,
        type: type ?? '',
        data: new Sensitive({ [`.${format}`]: encodeBase64('{}') }),
      });
      if (other !== 'invalid') return other.state === 'ours' ? { ...other, state: 'spent' } : other;
      return knownUid && (await isStill(client, wanted, knownUid))
        ? { state: 'spent', uid: knownUid }
        : { state: 'foreign', why: FOREIGN };
    },
    tryCreate: (wanted) => client.create(SECRETS, forTrial(wanted), { dryRun: true }),
    create: async (wanted) =>
      (await client.create(SECRETS, secretFor(wanted), { metadataOnly: true })).metadata.uid ?? '',
    async fill(wanted, uid) {
      const secret = secretFor(wanted);
      secret.metadata.uid = uid;
      await client.update(SECRETS, secret, { metadataOnly: true });
    },
    remove: ({ ref }, uid) => client.delete(SECRETS, { ...ref, uid }),
  };
}

/** Whether the Secret has this UID and the policy would let it be deleted. */
async function isStill(client: Client, { ref }: WantedSecret, uid: string): Promise<boolean> {
  try {
    await client.delete(SECRETS, { ...ref, uid }, { dryRun: true });
    return true;
  } catch (error) {
    if (hasStatus(error, 409) || classify(error).cause === 'refused') return false;
    throw error;
  }
}
