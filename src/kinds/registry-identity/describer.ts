import { ACCOUNT_NAME, identitySecretName, issuanceKey, issuanceOn } from '../../api/issuance.ts';
import { REGISTRY_IDENTITIES } from '../../api/kinds.ts';
import { isObject, parseJson } from '../../base/json.ts';
import { ownerName, refOf } from '../../base/resource.ts';
import { refersTo } from '../../delivery/accounts.ts';
import { liveTargets } from '../../delivery/live-targets.ts';
import { SERVICES } from '../../kube/resources.ts';
import { BY_NAMESPACE, type Describer, progressOf } from '../describer.ts';
import type { RegistryIdentity } from './schema.ts';

export const describer: Describer<RegistryIdentity> = {
  sourceKind: SERVICES,
  sources: ({ spec }) => (spec.registryService ? [spec.registryService] : []),
  progress: ({ status = {} }) => [
    progressOf('accounts', status.matchedAccounts, status.deliveredAccounts),
  ],
  details: ({ spec, status }) => [
    `audience ${spec.audience}`,
    `hosts ${status?.hosts?.join(', ') || 'none yet'}`,
  ],
  choice: BY_NAMESPACE,
  copyName: ({ metadata }) => ({ name: metadata.name }),
  accountOf: ({ metadata }) => metadata.annotations?.[ACCOUNT_NAME] ?? '',
  referenceIn({ metadata }, annotation, text) {
    const value = parseJson(text);
    if (!isObject(value) || typeof value.identity !== 'string') return undefined;
    const identity = { metadata: refOf(value.identity) };
    if (annotation !== issuanceKey(identity)) return undefined;
    return {
      owner: ownerName(REGISTRY_IDENTITIES, identity),
      secretName: identitySecretName(metadata.name, identity.metadata.name),
      lists: ['imagePullSecrets', 'secrets'],
      annotation,
    };
  },
  async targetsLag(object, client) {
    const accounts = await (await liveTargets(object, client)).accounts();
    return accounts.some((account) => {
      const name = identitySecretName(account.metadata.name, object.metadata.name);
      return !issuanceOn(account, issuanceKey(object)) || !refersTo(account.imagePullSecrets, name);
    });
  },
};
