import {
  ACCOUNT_UID,
  type Issuance,
  identitySecretName,
  issuanceKey,
  issuanceOn,
} from '../../api/issuance.ts';
import { ALL, choosesAccount } from '../../api/targets.ts';
import { shortDigest } from '../../base/digest.ts';
import { keyOf } from '../../base/resource.ts';
import { MINUTE } from '../../base/time.ts';
import { refersTo } from '../../delivery/accounts.ts';
import type { Change, Plan, Target } from '../../delivery/change.ts';
import { isOffLimits } from '../../delivery/drivers/namespaces.ts';
import type { Secret, ServiceAccount } from '../../kube/resources.ts';
import { isIntact, secretOf, type Template } from './credential.ts';
import { occupantOf } from './stores.ts';
import type { Watched } from './watch.ts';

export type Task = 'issue' | 'renew' | 'attach' | 'check' | 'remove';

export interface Write {
  task: Task;
  account: ServiceAccount;
  /** Whether its Secret can be read. */
  named: boolean;
}

/** What was last found of a Secret that cannot be read, and when to look again. */
export interface Finding {
  accountUid?: string;
  /** Left out, there was none. */
  secretUid?: string;
  due: number;
}

export interface Inputs
  extends Pick<
    Watched,
    'template' | 'namespaces' | 'accounts' | 'secrets' | 'writeOnly' | 'goesByMarks'
  > {
  /** By account. */
  findings: ReadonlyMap<string, Finding>;
  /** When this controller began, knowing nothing. */
  since: number;
  mayIssue: boolean;
}

export interface AccountState {
  /** Whether the identity should serve this account. */
  chosen: boolean;
  /** Whether the account carries the identity's annotation. */
  marked: boolean;
  issuance: Issuance | undefined;
  /** Whether both of the account's lists refer to the Secret. */
  attached: boolean;
  /**
   * What is known of the Secret: read, where it is granted by name, and otherwise from the last dry
   * run.
   */
  secret: 'intact' | 'missing' | 'wrong' | 'unchecked';
  /** Whether it has, or for all that is known may have, a Secret of this identity's. */
  mayHaveSecret: boolean;
}

const TASKS: Record<Task, Pick<Change<Write>, 'effect' | 'action' | 'routine'>> = {
  issue: { effect: 'create', action: 'issue its credential' },
  renew: { effect: 'update', action: 'renew its token', routine: true },
  attach: { effect: 'update', action: 'attach its Secret' },
  check: { effect: 'check', action: 'check that its Secret is still there', routine: true },
  remove: { effect: 'withdraw', action: 'remove its credential' },
};

/** What one account needs next. `digest` is that of the present template. */
export function nextTask(state: AccountState, digest: string, now: number): Task | undefined {
  const { chosen, marked, issuance, attached, secret, mayHaveSecret } = state;
  if (!chosen) return marked || mayHaveSecret ? 'remove' : undefined;
  if (!issuance || issuance.digest !== digest || secret === 'missing' || secret === 'wrong')
    return 'issue';
  if (now >= Date.parse(issuance.expires)) return 'issue';
  if (now >= Date.parse(issuance.renewAt)) return 'renew';
  if (!attached) return 'attach';
  return secret === 'unchecked' ? 'check' : undefined;
}

export function planAccount(target: Target, inputs: Inputs, now: number): Plan<Write> | undefined {
  const account = inputs.accounts.get(target);
  if (!account) return undefined;
  const { template } = inputs;
  const { identity } = template;
  const { namespace = '', name, uid, annotations } = account.metadata;
  const ref = { namespace, name: identitySecretName(name, identity.metadata.name) };
  const state = inputs.namespaces.stateOf(namespace);
  const named = inputs.secrets.covers(ref);
  const chosen = state === 'chosen' && choosesAccount(identity, name);
  const writeOnly =
    !!inputs.writeOnly(namespace) && (!chosen || identity.spec.attachTo.includes(ALL));
  if (isOffLimits(state) || !(named || writeOnly)) return undefined;

  const annotation = issuanceKey(identity);
  const marked = annotations?.[annotation] !== undefined;
  const issuance = issuanceOn(account, annotation);
  const { checkDue, ...secret } = named
    ? readSecret(inputs.secrets.get(ref), account, issuance, template)
    : recallSecret(account, issuance, inputs, now);
  const attached =
    refersTo(account.imagePullSecrets, ref.name) && refersTo(account.secrets, ref.name);
  const task = nextTask({ chosen, marked, issuance, attached, ...secret }, template.digest, now);
  if (!chosen && !task) return undefined;

  // A Secret's type cannot change, so one of another format is deleted and made again.
  const isReplaced = !!issuance && task === 'issue' && !!secret.otherFormat;
  const intent = `${uid} ${template.digest} ${task === 'remove'}`;
  const change = task && { ...TASKS[task], target, write: { task, account, named }, intent };
  if (change && task === 'issue' && issuance) change.effect = 'update';
  // Nothing is known to be there, so this is only making sure.
  if (change && task === 'remove' && !marked && !named) change.effect = 'check';
  // While the brake holds its removal, the account must go on pulling.
  const renewAt =
    task === 'remove' && issuance && attached ? Date.parse(issuance.renewAt) : Infinity;
  const due = !task && issuance ? Math.min(checkDue, Date.parse(issuance.renewAt)) : renewAt;
  const write = { task: 'renew', account, named } as const;
  const renewal = { ...TASKS.renew, target, write, intent: `${uid} held` };
  return {
    meanwhile: now >= renewAt && inputs.mayIssue ? renewal : undefined,
    changes: change ? [{ ...change, loses: change.effect === 'withdraw' || isReplaced }] : [],
    holds: !!issuance,
    waits: task !== 'remove' && !inputs.mayIssue,
    // An earlier placement may be all that leads to the Secret, until the account is marked.
    leftover: task === 'remove' || (inputs.goesByMarks && !marked && secret.mayHaveSecret),
    counts: {
      matched: Number(chosen),
      served: Number(chosen && attached && task !== 'issue'),
    },
    expires: chosen && issuance ? Date.parse(issuance.expires) : undefined,
    due: due > now || !task ? due : undefined,
  };
}

type SecretState = Pick<AccountState, 'secret' | 'mayHaveSecret'> & {
  checkDue: number;
  otherFormat?: boolean;
};

function readSecret(
  existing: Secret | undefined,
  account: ServiceAccount,
  issuance: Issuance | undefined,
  template: Template,
): SecretState {
  if (!existing) return { secret: 'missing', mayHaveSecret: false, checkDue: Infinity };
  const occupant = occupantOf(secretOf(template, account), existing);
  const intact =
    occupant.state === 'ours' &&
    occupant.uid === issuance?.secretUid &&
    isIntact(template, account, existing);
  // One that was made for another account, and that this one has no mark of, is someone's clone.
  const mayHaveSecret =
    'uid' in occupant && existing.metadata.annotations?.[ACCOUNT_UID] === account.metadata.uid;
  const otherFormat = occupant.state === 'spent';
  return { secret: intact ? 'intact' : 'wrong', mayHaveSecret, checkDue: Infinity, otherFormat };
}

function recallSecret(
  { metadata }: ServiceAccount,
  issuance: Issuance | undefined,
  inputs: Inputs,
  now: number,
): SecretState {
  const key = keyOf(metadata);
  const found = [inputs.findings.get(key)].find((finding) => finding?.accountUid === metadata.uid);
  const knownGone = !!found && !found.secretUid;
  // A crash, or a tool that resets the account, leaves a Secret with no mark. So what cannot be read
  // has to be asked about, once.
  const mayHaveSecret = inputs.writeOnly(metadata.namespace ?? '') === 'clearing' && !knownGone;
  if (!issuance || knownGone) return { secret: 'missing', mayHaveSecret, checkDue: Infinity };
  // After a restart the first checks are spread over a minute, so as not to come all at once.
  const checkDue = found?.due ?? inputs.since + (Number.parseInt(shortDigest(key, 6), 16) % MINUTE);
  return { secret: now < checkDue ? 'intact' : 'unchecked', mayHaveSecret, checkDue };
}
