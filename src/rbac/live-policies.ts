import { type Install, MUTATING_VERSIONS } from '../api/install.ts';
import { GROUP } from '../api/names.ts';
import type { KubeObject, Resource } from '../base/resource.ts';
import type { Client } from '../kube/client.ts';
import { unlessStatus } from '../kube/refusals.ts';
import { INSTALL_SELECTOR } from './labels.ts';
import { ADMISSION_GROUP, callerOf, type MatchCondition } from './policy.ts';

interface Policy extends KubeObject {
  spec: {
    matchConditions?: MatchCondition[];
    mutations?: { jsonPatch?: { expression: string } }[];
  };
}

/** One of an install's admission policies, as it is in the cluster. */
export interface LivePolicy {
  name: string;
  /** The binding, if it is there, and the policy. */
  parts: { resource: Resource; object: KubeObject }[];
  /** The user whose requests it judges. */
  user?: string;
  /** Whether it also judges the accounts that objects name. */
  coversAccounts: boolean;
  /** The object whose copy it attaches to accounts, as `Kind/namespace/name`. */
  attachesFor?: string;
}

function kindsOf(type: 'Validating' | 'Mutating', version: string) {
  const kind = (ending: string, plural: string): Resource<Policy> => ({
    group: ADMISSION_GROUP,
    version,
    kind: `${type}Admission${ending}`,
    plural: `${type.toLowerCase()}admission${plural}`,
    namespaced: false,
  });
  return {
    policies: kind('Policy', 'policies'),
    bindings: kind('PolicyBinding', 'policybindings'),
  };
}

/** The version in which the cluster serves MutatingAdmissionPolicy, if it does. */
export async function mutatingPolicyVersion(client: Client) {
  for (const version of MUTATING_VERSIONS) {
    const { policies } = kindsOf('Mutating', version);
    if (await unlessStatus(client.page(policies, { metadataOnly: true }, { limit: 1 }), 404))
      return version;
  }
  return undefined;
}

export async function livePolicies(client: Client, install: Install): Promise<LivePolicy[]> {
  const version = await mutatingPolicyVersion(client);
  const served = [kindsOf('Validating', 'v1'), ...(version ? [kindsOf('Mutating', version)] : [])];
  const list = async (resource: Resource<Policy>) =>
    (await client.list(resource, { labelSelector: INSTALL_SELECTOR }))
      .filter(({ metadata }) => metadata.name.endsWith(`.${install.namespace}.${GROUP}`))
      .map((object) => ({ resource, object }));

  const found: LivePolicy[] = [];
  for (const kinds of served) {
    const bindings = Map.groupBy(await list(kinds.bindings), ({ object }) => object.metadata.name);
    for (const policy of await list(kinds.policies)) {
      const { name } = policy.object.metadata;
      const parts = [...(bindings.get(name) ?? []), policy];
      found.push({ name, parts, ...subjectsOf(policy.object) });
    }
  }
  return found;
}

/** Read from the expressions, since a long policy name is cut short. */
function subjectsOf({ spec }: Policy): Pick<LivePolicy, 'user' | 'coversAccounts' | 'attachesFor'> {
  const [caller, mutation] = [callerOf(spec.matchConditions), spec.mutations?.[0]?.jsonPatch];
  return {
    user: caller.user,
    coversAccounts: caller.expression.includes("check('impersonate')"),
    attachesFor: /"([A-Z][A-Za-z]+\/[^"/]+\/[^"/]+)"/.exec(mutation?.expression ?? '')?.[1],
  };
}
