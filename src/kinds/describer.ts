import type { Predecessor } from '../api/copiers.ts';
import type { CopyName } from '../api/placements.ts';
import type { ReportedObject, TargetingObject } from '../api/schema.ts';
import type { KubeObject, Ref, Resource } from '../base/resource.ts';
import type { AddedReference } from '../delivery/accounts.ts';
import type { Client } from '../kube/client.ts';
import type { ServiceAccount } from '../kube/resources.ts';

export interface Progress {
  /** In the plural. */
  noun: string;
  matched: number;
  delivered: number;
}

/** A Secret, unless it says otherwise. */
export type SourceRef = Ref & { kind?: string };

/** How the commands that a person runs look at one kind. */
export interface Describer<T extends ReportedObject = ReportedObject> {
  /** Left out, the sources are Secrets, or ConfigMaps where they say so. */
  sourceKind?: Resource;
  sources(object: T): SourceRef[];
  progress(object: T): Progress[];
  /** Further lines for the tree. */
  details(object: T): string[];
  /** The field that chooses its targets, where `doctor` suspects a typo if it matches nothing. */
  choice?: { field: string; noun: string; matched(object: T): number | undefined };
  /** For a kind that records its placements: the name in those of its present spec. */
  copyName?(object: T): CopyName;
  /** For a kind that keeps a Secret for each account: whose this one is. */
  accountOf?(this: void, secret: KubeObject): string;
  /** For a kind with an annotation of its own on accounts: the reference that this one stands for. */
  referenceIn?(account: ServiceAccount, key: string, value: string): AddedReference | undefined;
  /** The program whose work the object takes over, and which must not go on running. */
  predecessor?(object: T): Predecessor | undefined;
  /** Whether the cluster has a target that the status does not account for. */
  targetsLag?(object: T, client: Client): Promise<boolean>;
  /** What `doctor` should point out, and only the caller's credentials can see. */
  advice?(object: T, client: Client): Promise<{ message: string; fix: string }[]>;
  /** For a kind that writes what others read: why one of these sources is not up to date yet. */
  whySourceIsStale?(
    client: Client,
    sources: SourceRef[],
  ): Promise<{ reason: string; message: string } | undefined>;
}

export const BY_NAMESPACE = {
  field: 'namespaces',
  noun: 'namespace',
  matched: ({ status }: TargetingObject) => status?.matchedNamespaces,
};

export const progressOf = (noun: string, matched = 0, delivered = 0): Progress => ({
  noun,
  matched,
  delivered,
});
