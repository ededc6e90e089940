import { issuanceKey, issuanceOn } from '../../api/issuance.ts';
import { REGISTRY_IDENTITIES } from '../../api/kinds.ts';
import { keyOf } from '../../base/resource.ts';
import { count } from '../../base/text.ts';
import { MINUTE, timestamp } from '../../base/time.ts';
import { type Problem, ProblemError } from '../../controller/problem.ts';
import type { Outcome } from '../../controller/status.ts';
import { targetOf } from '../../delivery/change.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import type { Context, Driver } from '../../delivery/driver.ts';
import { withNamespaces } from '../../delivery/drivers/namespaces.ts';
import { isInSight } from '../../delivery/observe.ts';
import { runnerFor } from '../../delivery/runner.ts';
import type { Totals } from '../../delivery/totals.ts';
import { AudienceGuard, apiAudienceProblem } from '../../sources/audience.ts';
import { Issuer } from './issuer.ts';
import { type Finding, type Inputs, planAccount, type Write } from './plan.ts';
import type { RegistryIdentity } from './schema.ts';
import { namedStore, writeOnlyStore } from './stores.ts';
import { type Watched, watchIdentity } from './watch.ts';

/** Under write-only access a deleted Secret is found by a dry run, due this long after the last. */
const CHECK_AFTER = { least: 2 * MINUTE, most: 4 * MINUTE };

export function run(cluster: Cluster) {
  const audiences = new AudienceGuard(cluster.client);
  return runnerFor<RegistryIdentity, never, Write>(cluster, {
    resource: REGISTRY_IDENTITIES,
    brake: { noun: 'accounts', matched: ({ status }) => status?.matchedAccounts },
    driver: (context, first) => driver(context, first, audiences),
  });
}

function driver(
  context: Context,
  first: RegistryIdentity,
  audiences: AudienceGuard,
): Driver<RegistryIdentity, never, Write> {
  const { now } = context.cluster;
  const findings = new Map<string, Finding>();
  const since = now();
  let firstExpiry = Date.parse(first.status?.expiresAt ?? '') || Infinity;

  async function carryOut({ task, account, named }: Write, watched: Watched): Promise<void> {
    const { client, accounts, secrets, template } = watched;
    const store = named ? namedStore(client, secrets) : writeOnlyStore(client);
    const issuer = new Issuer({ client, accounts, template, audiences, now }, store, account);
    if (task === 'attach') return await issuer.attach();
    const key = keyOf(account.metadata);
    // A first attempt that fails half way must not leave it on record that there is no Secret.
    if (task === 'issue' && !issuanceOn(account, issuanceKey(template.identity)))
      findings.delete(key);
    const marksFirst = !named && watched.goesByMarks;
    const secretUid = await issuer[task === 'renew' ? 'issue' : task](marksFirst).catch(
      (error: unknown) => {
        // An audience that the API server accepts concerns every account, and is then said once.
        if (error instanceof ProblemError && error.problem.reason === 'NotAllowed')
          context.invalidate();
        throw error;
      },
    );
    const due = now() + CHECK_AFTER.least + Math.random() * (CHECK_AFTER.most - CHECK_AFTER.least);
    findings.set(key, { accountUid: account.metadata.uid, secretUid, due });
  }

  function summarize(watched: Watched, problems: Problem[], totals: Totals): Outcome {
    const { identity, hosts } = watched.template;
    const [matched, served] = [totals.count('matched'), totals.count('served')];
    // Tokens go on expiring where their accounts can no longer be seen.
    const seesAll = watched.placements.every(isInSight);
    firstExpiry = Math.min(totals.firstExpiry(), seesAll ? Infinity : firstExpiry);
    const expires = Number.isFinite(firstExpiry);
    return withNamespaces(context, identity, watched.namespaces, {
      problems,
      summary: `issued to ${count(served, 'account')}`,
      lagging: matched - served,
      expiries: expires ? [{ what: 'token', item: identity.spec.audience, at: firstExpiry }] : [],
      status: {
        matchedAccounts: matched,
        deliveredAccounts: served,
        hosts,
        expiresAt: expires ? timestamp(firstExpiry) : undefined,
        observedSources: watched.observedSources,
      },
    });
  }

  return async (object) => {
    const { audience } = object.spec;
    const unsafe =
      !object.metadata.deletionTimestamp && (await audiences.isKnownApiAudience(audience));
    const watched = await watchIdentity(context, object, (gone) => findings.delete(keyOf(gone)));
    const { template, placements, accounts, hostProblem } = watched;
    const inputs: Inputs = {
      ...watched,
      findings,
      since,
      mayIssue: template.hosts.length > 0 && !unsafe && placements.every((one) => one.answered),
    };
    const problems = [unsafe && apiAudienceProblem(audience), hostProblem].filter((one) => !!one);
    return {
      placements,
      version: template.digest,
      due: watched.namespaces.due,
      targets: () =>
        Array.from(accounts.values(), ({ metadata }) => targetOf('ServiceAccount', metadata)),
      plan: (target) => planAccount(target, inputs, now()),
      write: (write) => carryOut(write, watched),
      summarize: (totals) => summarize(watched, problems, totals),
    };
  };
}
