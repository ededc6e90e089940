import { type Install, serves } from '../../api/install.ts';
import { isNamespaceName, isObjectName } from '../../api/names.ts';
import type { ReportedObject } from '../../api/schema.ts';
import { keyOf, ownerName, type Ref, type Resource } from '../../base/resource.ts';
import type { DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { unlessStatus } from '../../kube/refusals.ts';
import { CRDS } from '../../kube/resources.ts';
import { listServed } from '../../rbac/live-objects.ts';

const sourceKey = ({ kind = 'Secret', ...ref }: Ref & { kind?: string }) => `${kind}/${keyOf(ref)}`;

/** The Keyward objects that exist, suspended and terminating ones among them. */
export class Owners {
  /** Those of the install's own features. */
  readonly served: { kind: DescribedKind; object: ReportedObject }[] = [];
  readonly #install: Install;
  readonly #kinds: DescribedKind[];
  readonly #existing = new Set<string>();
  /** By source: an object that reads it. */
  readonly #readers = new Map<string, string>();

  private constructor(install: Install, kinds: DescribedKind[]) {
    [this.#install, this.#kinds] = [install, kinds];
  }

  static async list(
    client: Client,
    install: Install,
    kinds: DescribedKind[],
    otherKinds: DescribedKind[],
  ): Promise<Owners> {
    const owners = new Owners(install, kinds);
    for (const kind of kinds)
      for (const object of await objectsOf(client, install, kind.resource))
        owners.#add(kind, object);
    // The install may well lack these, and a team with no cluster rights may not look.
    for (const kind of otherKinds) {
      const objects = await unlessStatus(listServed(client, install, kind.resource), 403, 404);
      for (const object of objects ?? []) owners.#add(kind, object);
    }
    return owners;
  }

  /** False for whatever was not looked for, such as an object in a namespace that is not served. */
  isGone(owner: string): boolean {
    const [kind, ...path] = owner.split('/');
    const resource = this.#kinds.find((one) => one.resource.kind === kind)?.resource;
    if (!resource || !isObjectName(path.pop())) return false;
    const [namespace, ...extra] = path;
    const wasListed = resource.namespaced
      ? isNamespaceName(namespace) && serves(this.#install, namespace) && extra.length === 0
      : namespace === undefined;
    return wasListed && !this.#existing.has(owner);
  }

  readerOf(source: Ref & { kind: string }): string | undefined {
    return this.#readers.get(sourceKey(source));
  }

  #add(kind: DescribedKind, object: ReportedObject): void {
    const owner = ownerName(kind.resource, object);
    this.#existing.add(owner);
    if (this.#kinds.includes(kind)) this.served.push({ kind, object });
    for (const source of kind.sources(object)) this.#readers.set(sourceKey(source), owner);
  }
}

async function objectsOf(
  client: Client,
  install: Install,
  resource: Resource<ReportedObject>,
): Promise<ReportedObject[]> {
  try {
    return await listServed(client, install, resource);
  } catch (error) {
    // A gateway, or an API server that is starting, answers 404 too. Only the CRD's absence shows
    // that there are no objects.
    const crd = { name: `${resource.plural}.${resource.group}` };
    if (hasStatus(error, 404) && !(await client.get(CRDS, crd, true))) return [];
    throw error;
  }
}
