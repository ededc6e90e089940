import { whyOutOfReach } from '../../api/install.ts';
import { identitySecretName } from '../../api/issuance.ts';
import { isOpenEnded } from '../../api/namespace-choice.ts';
import { specPlacements } from '../../api/placements.ts';
import { ALL } from '../../api/targets.ts';
import { keyOf, type Ref, refOf } from '../../base/resource.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import { type Accounts, watchAccounts } from '../../delivery/accounts.ts';
import { targetOf } from '../../delivery/change.ts';
import type { Context } from '../../delivery/driver.ts';
import { Cache } from '../../delivery/drivers/cache.ts';
import { type Namespaces, watchNamespaces } from '../../delivery/drivers/namespaces.ts';
import { listPlacements, watchPlacements } from '../../delivery/drivers/placements.ts';
import type { WatchedPlacement } from '../../delivery/observed.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS, SERVICES, type Secret } from '../../kube/resources.ts';
import { sourcesDigest } from '../../sources/source.ts';
import { type Template, templateFor } from './credential.ts';
import { serviceHosts } from './hosts.ts';
import type { RegistryIdentity } from './schema.ts';

/** An identity's accounts, those of their Secrets that it may read, and its registry's hosts. */
export interface Watched {
  client: Client;
  placements: WatchedPlacement[];
  namespaces: Namespaces;
  accounts: Accounts;
  secrets: Cache<Secret>;
  /** Whether the identity has write-only access in a namespace, and whether it is giving that up. */
  writeOnly(namespace: string): 'serving' | 'clearing' | undefined;
  /**
   * Whether a namespace can cease to be chosen while its placement stays. Nothing is cleared then,
   * so only an account's mark leads to a Secret that cannot be read.
   */
  goesByMarks: boolean;
  template: Template;
  hostProblem?: Problem;
  observedSources?: string;
}

/** `gone` is told of each account that is deleted. */
export async function watchIdentity(
  context: Context,
  object: RegistryIdentity,
  gone: (account: Ref) => void,
): Promise<Watched> {
  const { cluster, session, touch, invalidate } = context;
  const client = cluster.clientFor(object);
  const { hosts, ...service } = await findHosts(context, object);
  const accounts = watchAccounts(session.watches, client, (account) => {
    if (!account) return invalidate();
    if (!accounts.get(account)) gone(account);
    touch(account);
  });
  const touchNamespace = (namespace = '') => {
    for (const { metadata } of accounts.inNamespace(namespace))
      touch(targetOf('ServiceAccount', metadata));
  };
  const secrets = new Cache(session.watches, client, { resource: SECRETS }, (update) =>
    update ? touchNamespace(refOf(update.key).namespace) : invalidate(),
  );

  const ofSpec = specPlacements(object, { name: object.metadata.name }, cluster.install);
  const placements = listPlacements(context, object, ofSpec);
  const namespaces = await watchNamespaces(context, object, placements, touchNamespace);
  await watchPlacements(
    placements,
    ({ placement: { name, namespace, accounts: chosen } }) => [
      // Only the Secrets of accounts that are listed by name can be watched.
      ...chosen
        .filter((account) => account !== ALL)
        .map((account) => () => secrets.watch(namespace, identitySecretName(account, name))),
      ...chosen.map((account) => () => accounts.watch(namespace, account)),
    ],
    namespaces,
  );
  for (const cache of [secrets, accounts]) cache.dropUnanswered();

  const access = new Map(
    placements
      .filter(({ placement, mirrors }) => placement.accounts.includes(ALL) && mirrors.length > 0)
      .map(
        ({ placement, wanted }) => [placement.namespace, wanted ? 'serving' : 'clearing'] as const,
      ),
  );
  return {
    client,
    placements,
    namespaces,
    accounts,
    secrets,
    writeOnly: (namespace) =>
      access.get(ALL) === 'clearing' ? 'clearing' : (access.get(namespace) ?? access.get(ALL)),
    goesByMarks:
      isOpenEnded(object.spec.namespaces) ||
      !!cluster.install.namespaces ||
      !!whyOutOfReach(cluster.install, object, undefined),
    template: templateFor(object, [...(object.spec.registries ?? []), ...hosts]),
    ...service,
  };
}

/** The hosts of `spec.registryService`. */
async function findHosts(
  { cluster, session, invalidate }: Context,
  object: RegistryIdentity,
): Promise<{ hosts: string[] } & Pick<Watched, 'hostProblem' | 'observedSources'>> {
  const ref = object.spec.registryService;
  if (!ref || object.metadata.deletionTimestamp) return { hosts: [] };
  const subject = `service/${keyOf(ref)}`;
  const barred = whyOutOfReach(cluster.install, object, ref.namespace);
  if (barred) return { hosts: [], hostProblem: { subject, reason: 'NotAllowed', message: barred } };

  const spec = { resource: SERVICES, ...ref };
  const mirror = session.watches.use(cluster.clientFor(object), spec, invalidate);
  await mirror.settled;
  const service = mirror.get(ref);
  const observedSources = sourcesDigest([{ ref, version: service?.metadata.resourceVersion }]);
  // Tokens must go on being renewed for the hosts last known, and no host may be dropped on an error.
  if (mirror.error) {
    const hostProblem = problemOf(subject, 'read it', mirror.error);
    return { hosts: object.status?.hosts ?? [], hostProblem, observedSources };
  }
  const hosts = service ? serviceHosts(service, cluster.settings.clusterDomain) : [];
  if (hosts.length > 0) return { hosts, observedSources };
  const message = service ? 'it has no TCP port' : 'it does not exist yet';
  return { hosts, hostProblem: { subject, reason: 'Progressing', message }, observedSources };
}
