import { conditionOf } from '../../api/condition.ts';
import { REGISTRY_TOKENS } from '../../api/kinds.ts';
import { keyOf } from '../../base/resource.ts';
import { formatDuration } from '../../base/time.ts';
import type { Client } from '../../kube/client.ts';
import { unlessStatus } from '../../kube/refusals.ts';
import { SECRETS } from '../../kube/resources.ts';
import { sourcesDigest } from '../../sources/source.ts';
import type { Describer, SourceRef } from '../describer.ts';
import { identityOf, keysSecretOf, tokenSecretOf } from './names.ts';
import { PROVIDER_NAMES } from './providers/names.ts';
import type { RegistryToken } from './schema.ts';

const timeLeft = ({ status }: RegistryToken) => Date.parse(status?.expiresAt ?? '') - Date.now();

const isReported = ({ metadata, status }: RegistryToken) =>
  status?.observedGeneration === metadata.generation;

/** Whether its Secret has a live token for the present spec, though a renewal may be failing. */
const holdsToken = (object: RegistryToken) =>
  isReported(object) && !!object.status?.renewAt && !(timeLeft(object) <= 0);

export const describer: Describer<RegistryToken> = {
  sources: (object) => [keysSecretOf(object) ?? []].flat(),
  progress: (object) => [{ noun: 'Secrets', matched: 1, delivered: Number(holdsToken(object)) }],
  details(object) {
    const { spec, status: { expiresAt, renewAt } = {} } = object;
    const [identity, left] = [identityOf(object), timeLeft(object)];
    const provider = PROVIDER_NAMES.find((name) => spec[name]);
    const remaining = left > 0 ? `in ${formatDuration(left)}` : 'which has passed';
    return [
      `${provider} token for ${spec.registries.join(', ')}, kept in ${tokenSecretOf(object).name}`,
      identity && `as ${identity.account.name}, with the audience ${identity.audience}`,
      expiresAt && `expires ${expiresAt}, ${remaining}`,
      renewAt && `renewal due ${renewAt}`,
    ].filter((line): line is string => !!line);
  },
  async targetsLag(object, client) {
    if (!holdsToken(object)) return true;
    const ref = tokenSecretOf(object);
    const version = (await client.get(SECRETS, ref, true))?.metadata.resourceVersion;
    return sourcesDigest([{ ref, version }]) !== object.status?.observedTargets;
  },
  copyName: tokenSecretOf,
  whySourceIsStale,
};

/**
 * The first RegistryToken that has yet to fill one of these source Secrets, as a reason and a
 * message. Until it has, what was delivered from there is stale, however Ready it looks.
 */
async function whySourceIsStale(client: Client, sources: SourceRef[]) {
  const secrets = sources.filter(({ kind }) => kind !== 'ConfigMap');
  const wanted = new Set(secrets.map(keyOf));
  for (const namespace of new Set(secrets.map((source) => source.namespace))) {
    // The kind may not be installed, and one who may see an object need not see its sources' makers.
    const listed = await unlessStatus(client.list(REGISTRY_TOKENS, { namespace }), 403, 404);
    for (const object of listed ?? []) {
      if (!wanted.has(keyOf(tokenSecretOf(object))) || holdsToken(object)) continue;
      const ready = isReported(object) ? conditionOf(object.status) : undefined;
      // In these cases the Secret is somebody else's to fill.
      if (ready?.reason === 'Conflict' || (object.spec.suspend && !(timeLeft(object) <= 0)))
        continue;
      const failure = ready?.status === 'False' ? ready : undefined;
      const cause = failure?.message ?? 'it has no live token for its spec yet';
      return {
        reason: failure?.reason ?? 'Progressing',
        message: `registrytoken/${keyOf(object.metadata)}: ${cause}`,
      };
    }
  }
  return undefined;
}
