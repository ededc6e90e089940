import { type DataRef, locationOf } from '../api/copies.ts';
import { type Install, type Tenant, whyOutOfReach } from '../api/install.ts';
import { ACCOUNTS, CONTROLLER_KEY_SECRET } from '../api/names.ts';
import { isOpenEnded } from '../api/namespace-choice.ts';
import { type CopyName, type Placement, placementKey, specPlacements } from '../api/placements.ts';
import type { TargetingObject } from '../api/schema.ts';
import { ALL, homeOf } from '../api/targets.ts';
import { shortDigest } from '../base/digest.ts';
import type { Resource } from '../base/resource.ts';
import { dataResource } from '../kube/config-maps.ts';
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS } from '../kube/resources.ts';
import { type Grant, inServedNamespaces, type Needs, WATCH } from './declaration.ts';
import type { LocalGrant } from './grant.ts';

const { controller } = ACCOUNTS;

/** Who makes an object's requests. */
export function actingAccount(object: Tenant): Grant['account'] {
  const name = object.spec.serviceAccountName;
  return name ? { namespace: homeOf(object), name } : controller;
}

/** Adds the leave to act as the object's account, which also puts it under the install's policies. */
export function tenantNeeds(
  object: Tenant,
  install: Install,
  { grants, notes = [] }: Needs,
): Needs {
  const account = object.spec.serviceAccountName;
  if (!account) {
    const confined = grants
      .map(({ namespace }) =>
        whyOutOfReach({ ...install, namespaces: undefined }, object, namespace),
      )
      .find(Boolean);
    return {
      grants,
      notes: confined ? [...notes, `the controller will report NotAllowed: ${confined}`] : notes,
    };
  }
  const impersonation = {
    resource: SERVICE_ACCOUNTS,
    names: [account],
    verbs: ['impersonate'],
    part: 'impersonate',
  };
  return {
    grants: [
      {
        account: controller,
        namespace: homeOf(object),
        ...impersonation,
        why: "Act as the object's account",
      },
      ...grants,
    ],
    notes,
  };
}

export function sourceGrants(account: Grant['account'], sources: DataRef[]): Grant[] {
  const groups = Map.groupBy(sources, (ref) => locationOf({ ...ref, name: '' }));
  return [...groups.values()].map((refs) => ({
    account,
    namespace: refs[0]?.namespace,
    resource: dataResource(refs[0]?.kind),
    names: refs.map(({ name }) => name),
    verbs: WATCH,
    why: 'Read the sources',
  }));
}

export function statusGrant(account: string, resource: Resource, why = 'Report on them'): Grant {
  return { account, resource, subresource: 'status', verbs: ['patch'], why };
}

/**
 * What the controller needs for a namespaced kind: to see its objects, annotate them and report on
 * them.
 */
export function kindGrants(
  install: Install,
  resource: Resource,
  verbs: string[],
  why: string,
): Grant[] {
  const grants = [{ account: controller, resource, verbs, why }, statusGrant(controller, resource)];
  return grants.flatMap((grant) => inServedNamespaces(install, grant));
}

/** For a kind that chooses namespaces. A scoped install gets each of its own by name. */
export const namespaceGrants = ({ namespaces }: Install): Grant[] =>
  namespaces
    ? []
    : [{ account: controller, resource: NAMESPACES, verbs: WATCH, why: 'Find target namespaces' }];

/** For a kind whose objects are held by a finalizer. */
export function finalizingGrants(install: Install, resource: Resource): Grant[] {
  const why = 'See the objects, and hold each until it has cleared up';
  return kindGrants(install, resource, [...WATCH, 'patch'], why);
}

export function spreadInstallGrants(install: Install, resource: Resource): Grant[] {
  return [...finalizingGrants(install, resource), ...namespaceGrants(install)];
}

/** Sets the roles for a placement apart from those for the object's other specs. */
export const partOf = (placement: Placement) =>
  shortDigest(placementKey({ ...placement, namespace: '' }), 6);

/**
 * The grants at each placement of the spec. Each combination of Secret name and accounts gets roles
 * of its own, so that applying the grants for a changed spec does not take away the ones needed to
 * remove what the old spec left.
 */
export function spreadGrants(
  object: TargetingObject,
  copyName: CopyName,
  install: Install,
  grantsAt: (placement: Placement) => LocalGrant[],
): Grant[] {
  const account = actingAccount(object);
  const { namespaces: choice, waves = [] } = object.spec;
  const placements = specPlacements(object, copyName, install);
  const needsLabels = isOpenEnded(choice) || waves.some((wave) => wave.namespaces.selector);
  const labels = needsLabels && install.namespaces ? placements.map((one) => one.namespace) : [];
  const local = placements.flatMap((placement) => {
    const { namespace } = placement;
    const where = {
      account,
      namespace: namespace === ALL ? undefined : namespace,
      part: partOf(placement),
    };
    return grantsAt(placement).map((grant) => ({ ...grant, ...where }));
  });
  const reads = labels.map((namespace) => ({
    account,
    namespace,
    resource: NAMESPACES,
    names: [namespace],
    verbs: ['get'],
    why: 'Match its labels',
  }));
  return [...local, ...reads].filter(({ names }) => names?.length !== 0);
}

/** For a feature that stores keyed digests. */
export const controllerKeyGrant = ({ namespace }: Install): Grant => ({
  account: controller,
  namespace,
  resource: SECRETS,
  names: [CONTROLLER_KEY_SECRET],
  verbs: ['get', 'create', 'patch'],
  why: 'Keep the key for its digests',
});
