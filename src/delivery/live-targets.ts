import pLimit from 'p-limit';
import { isOpenEnded } from '../api/namespace-choice.ts';
import type { TargetingObject } from '../api/schema.ts';
import { choosesAccount, listedNamespaces, selectsNamespace } from '../api/targets.ts';
import { type KubeObject, type Resource } from '../base/resource.ts';
import type { Selection } from '../kube/address.ts';
import type { Client } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import { NAMESPACES, SERVICE_ACCOUNTS } from '../kube/resources.ts';

/**
 * The target namespaces as they are now, and a way to list things in them that asks no more rights
 * than it must.
 */
export async function liveTargets(object: TargetingObject, client: Client) {
  const listed = new Set(listedNamespaces(object));
  const selected = isOpenEnded(object.spec.namespaces) ? object.status?.servedNamespaces : [];
  let candidates: KubeObject[] = [];
  if (selected) {
    await pLimit(32).map(new Set([...listed, ...selected]), async (name) => {
      const namespace = await client.get(NAMESPACES, { name }, true).catch((error: unknown) => {
        if (hasStatus(error, 403) && listed.has(name)) return { metadata: { name } };
        throw error;
      });
      if (namespace) candidates.push(namespace);
    });
  } else candidates = await client.list(NAMESPACES, { metadataOnly: true });

  const chosen = candidates.filter(
    (namespace: KubeObject) =>
      !namespace.metadata.deletionTimestamp &&
      (listed.has(namespace.metadata.name) || selectsNamespace(object, namespace)),
  );
  const namespaces = new Set(chosen.map(({ metadata }) => metadata.name));
  async function list<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}) {
    const lists = await pLimit(32).map(selected ? namespaces : [undefined], (namespace) =>
      client.list(resource, { ...selection, namespace }),
    );
    return lists.flat().filter(({ metadata }) => namespaces.has(metadata.namespace ?? ''));
  }
  async function accounts() {
    const all = object.spec.attachTo?.length ? await list(SERVICE_ACCOUNTS) : [];
    return all.filter(({ metadata }) => choosesAccount(object, metadata.name));
  }
  return { namespaces, list, accounts };
}
