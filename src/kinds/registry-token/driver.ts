import { Sensitive } from '../../base/sensitive.ts';
import { formatDuration, MINUTE } from '../../base/time.ts';
import { type Problem, secretSubject } from '../../controller/problem.ts';
import type { Outcome } from '../../controller/status.ts';
import { namespaceTarget } from '../../delivery/change.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import type { Context, Driver } from '../../delivery/driver.ts';
import { Cache } from '../../delivery/drivers/cache.ts';
import { listPlacements, watchPlacements } from '../../delivery/drivers/placements.ts';
import { stateWishes } from '../../delivery/drivers/wishes.ts';
import { keyedDigest } from '../../delivery/own-secrets.ts';
import { applySecret } from '../../delivery/owned-secret.ts';
import { SECRETS } from '../../kube/resources.ts';
import type { Retention } from '../../sources/retain.ts';
import { sourcesDigest } from '../../sources/source.ts';
import { Exchanger, type Order } from './exchanger.ts';
import type { Keys } from './keys.ts';
import { tokenSecretOf } from './names.ts';
import { isGood, PROVIDER, planSecrets, planToken, type Write } from './plan.ts';
import { Renewal } from './renewal.ts';
import { ASSUMED_LIFETIME } from './schedule.ts';
import type { RegistryToken } from './schema.ts';
import { isOwn, specDigest, type Token, tokenIn } from './token.ts';

export type TokenDriver = (context: Context) => Driver<RegistryToken, Keys, Write>;

/** Timers stand still while a machine sleeps, so the clock is looked at at least this often. */
const LONGEST_SLEEP = 5 * MINUTE;

const NO_TOKEN_YET = { reason: 'Progressing', message: 'waiting for a token' } as const;

const EXPIRY_UNKNOWN = {
  reason: 'ExpiryUnknown',
  message: `the provider gave no expiry that lies ahead, so the token is taken to last ${formatDuration(ASSUMED_LIFETIME)}`,
};

const NOT_PULL_ONLY = {
  reason: 'NotPullOnly',
  message:
    "the password can do all that the AWS key can in the registry, perhaps push; allow the key's user sts:GetFederationToken, or set aws.roleArn, which a temporary key and ECR Public need for this",
};

export function tokenDriver(cluster: Cluster): TokenDriver {
  const exchanger = new Exchanger(cluster);
  return (context) => driver(context, exchanger);
}

/** A token has two targets: the provider that it comes from, and the namespace that it is kept in. */
function driver(context: Context, exchanger: Exchanger): Driver<RegistryToken, Keys, Write> {
  const { cluster, session, owner, invalidate } = context;
  const renewal = new Renewal(exchanger, session.signal, cluster.now);
  let last: Token | undefined;
  let discarded: string | undefined;

  return async (object, content) => {
    const ref = tokenSecretOf(object);
    const { client, secrets, placements } = await watchSecrets(context, object);
    const { order, objection } = await prepare(cluster, exchanger, object, content);
    renewal.aimAt(object.spec.suspend ? undefined : order?.inputs);

    const secret = secrets.get(ref);
    const isOurs = !!secret && isOwn(object, secret);
    const stored = isOurs ? tokenIn(await cluster.key(), object, secret) : undefined;
    if (secrets.covers(ref) && !secret) discarded = last?.seal;
    last = stored ?? last;
    if (stored?.seal === renewal.fetched?.seal) renewal.fetched = undefined;
    const { fetched } = renewal;
    const [spec, inputs] = [specDigest(object), order?.inputs];
    const tokens = { spec, inputs, stored, last, fetched, discarded };
    await stateWishes(context, (namespace) => namespace === ref.namespace && !!(fetched ?? last));

    const mayWrite = secrets.covers(ref) && (!secret || isOurs);
    const names = placements.map(({ placement }) => placement.name);
    return {
      placements,
      version: (fetched ?? last)?.seal,
      due: nextLook(stored, cluster.now()),
      targets: () => [PROVIDER, namespaceTarget(ref.namespace)],
      plan(target) {
        const now = cluster.now();
        const { token, exchange } = planToken(tokens, now);
        if (target.kind === PROVIDER.kind)
          return exchange && order && mayWrite ? renewal.plan(order) : undefined;
        const rival = cluster.claims.rival(owner, ref.namespace);
        return planSecrets({ object, names, secrets, tokens, token, exchange, rival }, now);
      },
      async write(write) {
        if (write.action === 'await') return;
        if (write.action !== 'exchange') return await applySecret(client, write, secrets);
        await renewal.exchange(write.order);
        invalidate();
      },
      summarize(totals): Outcome<RegistryToken['status']> {
        const problems = objection ? [objection] : [];
        if (!secrets.covers(ref)) return asBefore(object, problems);
        const [subject, good] = [secretSubject(ref), isGood(stored, tokens, cluster.now())];
        const { expiresAt, renewAt } = stored?.issue ?? {};
        const isExplained = !order || totals.problemCount > 0;
        if (!isExplained && !good) problems.push({ subject, ...NO_TOKEN_YET });
        const observedTargets = sourcesDigest([{ ref, version: secret?.metadata.resourceVersion }]);
        return {
          problems,
          summary: `${subject} holds a token`,
          warning: stored && warningFor(stored),
          lagging: Number(!good),
          expiries: expiriesOf(object, expiresAt),
          status: { expiresAt, renewAt: good ? renewAt : undefined, observedTargets },
        };
      },
    };
  };
}

async function watchSecrets(context: Context, object: RegistryToken) {
  const client = context.cluster.clientFor(object);
  const { session, invalidate } = context;
  const secrets = new Cache(session.watches, client, { resource: SECRETS }, invalidate);
  const placements = listPlacements(context, object, [{ ...tokenSecretOf(object), accounts: [] }]);
  await watchPlacements(placements, ({ placement: { namespace, name } }) => [
    () => secrets.watch(namespace, name),
  ]);
  secrets.dropUnanswered();
  return { client, secrets, placements };
}

/** What an exchange would be made with, if one can be made. */
async function prepare(
  cluster: Cluster,
  exchanger: Exchanger,
  object: RegistryToken,
  { sources: [source] }: Retention<Keys>,
): Promise<{ order?: Order; objection?: Problem }> {
  if (object.metadata.deletionTimestamp) return {};
  const objection = await exchanger.objection(object);
  const keys = source?.content;
  if (objection || (source && !keys)) return { objection };
  const text = keys && new Sensitive(JSON.stringify(keys.reveal()));
  const digest = text && keyedDigest(await cluster.key(), object, text);
  return { order: { object, inputs: { spec: specDigest(object), keys: digest }, keys } };
}

function nextLook(token: Token | undefined, now: number): number {
  const times = [token?.issue.renewAt, token?.issue.expiresAt].map((time) =>
    Date.parse(time ?? ''),
  );
  return Math.min(now + LONGEST_SLEEP, ...times.filter((time) => time > now));
}

function warningFor({ issue }: Token): Outcome['warning'] {
  if (issue.notPullOnly) return NOT_PULL_ONLY;
  return issue.expiresAt ? undefined : EXPIRY_UNKNOWN;
}

function expiriesOf(object: RegistryToken, expiresAt: string | undefined): Outcome['expiries'] {
  const item = tokenSecretOf(object).name;
  return expiresAt ? [{ what: 'token', item, at: Date.parse(expiresAt) }] : [];
}

/** A token goes on expiring while its Secret cannot be looked at. */
function asBefore(object: RegistryToken, problems: Problem[]): Outcome<RegistryToken['status']> {
  const { expiresAt, renewAt } = object.status ?? {};
  const expiries = expiriesOf(object, expiresAt);
  return { problems, summary: '', expiries, status: { expiresAt, renewAt } };
}
