import { type Install, policyName, serves } from '../../api/install.ts';
import { isObject } from '../../base/json.ts';
import { accountOf, keyOf, type Ref } from '../../base/resource.ts';
import { HOUR } from '../../base/time.ts';
import type { DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { INSTALL_SELECTOR } from '../../rbac/labels.ts';
import { listServed } from '../../rbac/live-objects.ts';
import { type LivePolicy, livePolicies } from '../../rbac/live-policies.ts';
import { type Binding, rbacKind } from '../../rbac/rbac-objects.ts';
import type { Rule } from '../../rbac/roles.ts';
import { deletion, keepUnlessForced, type Leftover } from './leftover.ts';

/** The roles and bindings that `keyward rbac` printed for this install. */
export async function findGrants(
  client: Client,
  install: Install,
  kinds: DescribedKind[],
): Promise<Leftover[]> {
  const clusterWide = install.namespaces ? [] : ['ClusterRoleBinding', 'ClusterRole'];
  const selection = { labelSelector: INSTALL_SELECTOR };
  const found: Leftover[] = [];
  for (const resource of ['RoleBinding', 'Role', ...clusterWide].map(rbacKind)) {
    for (const object of await listServed(client, install, resource, selection)) {
      const owner = ownerOfGrant(object.metadata.name, install, kinds);
      if (owner) found.push(deletion('grant', owner, resource, object));
    }
  }
  return found;
}

/**
 * Grants are applied before their object, so those of the last hour may be waiting for it. All of
 * one object's stay together, since a role is of no use without its binding.
 */
export function spareRecent(printed: Leftover[], now: number): Leftover[] {
  const isRecent = ({ removal }: Leftover) => {
    const { creationTimestamp, managedFields = [] } =
      removal.action === 'delete' ? removal.object.metadata : {};
    const times = [creationTimestamp, ...managedFields.filter(isObject).map(({ time }) => time)];
    return times.some((time) => now - Date.parse(String(time)) < HOUR);
  };
  const expected = new Set(printed.filter(isRecent).map(({ owner }) => owner));
  return keepUnlessForced(printed, ({ owner }) =>
    expected.has(owner) ? 'applied in the last hour, so its object may be on its way' : undefined,
  );
}

/** From `keyward:INSTALL:KIND[:NAMESPACE]:NAME[:PART]`. */
function ownerOfGrant(name: string, install: Install, kinds: DescribedKind[]): string | undefined {
  const [prefix, home, kind, ...path] = name.split(':');
  const owner = kinds.find(({ resource }) => resource.kind.toLowerCase() === kind)?.resource;
  if (prefix !== 'keyward' || home !== install.namespace || !owner) return undefined;
  return [owner.kind, ...path.slice(0, owner.namespaced ? 2 : 1)].join('/');
}

/** A policy on one object's account, as `rbac` printed up to 0.2.0. The install's now cover it. */
interface Bound {
  account: Required<Ref>;
  parts: Leftover[];
}

/** The policies that attach an object's copy at admission, and those that bound an account. */
export async function findPolicies(
  client: Client,
  install: Install,
  warn: (message: string) => void,
): Promise<{ attaching: Leftover[]; bounding: Bound[] }> {
  const policies = await livePolicies(client, install).catch((error: unknown) => {
    // A team that runs Keyward with no cluster rights has none, and may not look.
    if (!install.namespaces || !hasStatus(error, 403)) throw error;
    warn('you may not list admission policies, so none was looked at');
    return [];
  });
  const partsOf = (policy: LivePolicy, owner: string) =>
    policy.parts.map(({ resource, object }) => deletion('policy', owner, resource, object));
  const secrets = policies.find(({ name }) => name === policyName(install, 'secrets'));
  const replaced = secrets?.coversAccounts && secrets.parts.length > 1;
  return {
    attaching: policies.flatMap((policy) =>
      policy.attachesFor ? partsOf(policy, policy.attachesFor) : [],
    ),
    bounding: (replaced ? policies : []).flatMap((policy) => {
      const account = accountOf(policy.user ?? '');
      if (!account || !isNamedFor(account, policy.name, install)) return [];
      return { account, parts: partsOf(policy, `ServiceAccount/${keyOf(account)}`) };
    }),
  };
}

/** The install's own policies bound an account too, but are not named after it. */
function isNamedFor({ namespace, name }: Required<Ref>, policy: string, install: Install): boolean {
  const [purpose = ''] = policy.split('.');
  return (
    serves(install, namespace) && policy === policyName(install, `${purpose}.${name}.${namespace}`)
  );
}

/**
 * The team can free its account from the install's policies in another namespace, until the role
 * there has been printed again with `obey`. So long, the account's own policy must stay.
 */
export function unusedBounds(bounds: Bound[], grants: Leftover[]): Leftover[] {
  const objects = grants.flatMap(({ removal }) =>
    removal.action === 'delete' ? (removal.object as Binding & { rules?: Rule[] }) : [],
  );
  const unconfined = new Set(
    objects
      .filter(({ rules = [] }) => {
        const verbs = rules.flatMap((rule) => rule.verbs);
        return verbs.includes('patch') && !verbs.includes('obey');
      })
      .map(({ metadata }) => keyOf(metadata)),
  );
  const holders = objects
    .filter(({ metadata }) => unconfined.has(keyOf(metadata)))
    .flatMap(({ metadata, subjects }) =>
      (subjects ?? []).filter(({ namespace }) => namespace !== metadata.namespace).map(keyOf),
    );
  return bounds
    .filter(({ account }) => !holders.includes(keyOf(account)))
    .flatMap(({ parts }) => parts);
}
