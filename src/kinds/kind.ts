import type { DataKind } from '../api/copies.ts';
import type { FeatureName } from '../api/install.ts';
import type { SecretRole } from '../api/names.ts';
import type { ReportedObject } from '../api/schema.ts';
import type { Resource } from '../base/resource.ts';
import type { Cluster } from '../delivery/cluster.ts';
import type { Format } from '../delivery/drivers/copy/format.ts';
import type { Runner } from '../delivery/runner.ts';
import type { KindDeclaration } from '../rbac/declaration.ts';
import type { WriterPolicy } from '../rbac/policy-probe.ts';
import type { Describer } from './describer.ts';

/**
 * One of the kinds that users write. Its parts are loaded by the commands that need them, so that
 * the controller does without the schema library, and `status` without the engine.
 */
export interface Kind<T extends ReportedObject = ReportedObject> {
  resource: Resource<T>;
  shortName: string;
  feature: FeatureName;
  /** The policies on this object's grants. While one is missing, nothing is written for it. */
  confinedBy(object: T): (WriterPolicy | false)[];
  /** What `prune` may delete. Only what can be made again belongs here, so never a bundle. */
  prunable?: { kind: DataKind; role: SecretRole }[];
  /** Its CRD, grants and policies, for `manifests`, `rbac` and `doctor`. */
  declare(): Promise<{ declaration: KindDeclaration }>;
  /** What `status`, `wait`, `doctor` and `prune` see in its objects. */
  describer(): Promise<{ describer: Describer<T> }>;
  /** What the controller does for its objects, and `diff` shows. */
  load(): Promise<{ run(cluster: Cluster): Runner<T> }>;
  /** For a kind that keeps a copy in each namespace: what `adopt` and `doctor` compare with. */
  format?(): Promise<Format>;
}
