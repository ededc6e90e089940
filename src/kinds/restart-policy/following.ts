import { onAbort } from '../../base/async.ts';
import { type Problem, problemOf } from '../../controller/problem.ts';
import { namespaceTarget, subjectOf, type Target } from '../../delivery/change.ts';
import type { Context } from '../../delivery/driver.ts';
import type { CachedWorkload } from '../../delivery/drivers/workloads.ts';
import type { ConfigMapDigests } from './config-maps.ts';
import { type Coverage, coverageOf, secretsOf } from './coverage.ts';
import { loadPatterns } from './patterns.ts';
import type { RestartPolicy } from './schema.ts';
import type { SecretRevisions } from './secrets.ts';

/** What all the policies of one controller share. */
export interface Shared {
  secrets: SecretRevisions;
  configMaps: ConfigMapDigests;
}

interface Followed {
  target: Target;
  /** The sources whose changes bear on its plan, as `kind/name`. */
  sources: string[];
  needsConfigMaps: boolean;
  searchesConfigMaps: boolean;
  release: (() => void)[];
}

/** Has the sources of one policy's workloads followed, and each workload planned when one changes. */
export class Following {
  readonly #context: Context;
  readonly #shared: Shared;
  /** By namespace and `subjectOf`. */
  readonly #followed = new Map<string, Map<string, Followed>>();

  constructor(context: Context, shared: Shared) {
    [this.#context, this.#shared] = [context, shared];
    const onSecret = (namespace?: string, name?: string) =>
      namespace ? this.#changed(namespace, name && `secret/${name}`) : context.invalidate();
    const onConfigMap = (namespace: string, name?: string) =>
      this.#changed(namespace, name && `configmap/${name}`);
    shared.secrets.listeners.add(onSecret);
    shared.configMaps.listeners.add(onConfigMap);
    onAbort(context.session.signal, () => {
      shared.secrets.listeners.delete(onSecret);
      shared.configMaps.listeners.delete(onConfigMap);
      for (const target of this.targets()) this.set(target, undefined);
    });
  }

  coverageOf({ kind, namespace = '' }: Target, workload: CachedWorkload): Coverage {
    const names = () =>
      this.#shared.configMaps
        .mirrorIn(namespace)
        ?.values()
        .map(({ metadata }) => metadata.name) ?? [];
    const { spec } = this.#context.state.object as RestartPolicy;
    return coverageOf(kind, workload, spec.workloads, names);
  }

  targets(namespace?: string): Target[] {
    const some = namespace ? [this.#followed.get(namespace)] : [...this.#followed.values()];
    return some.flatMap((all) => Array.from(all?.values() ?? [], ({ target }) => target));
  }

  /** Without a workload, it is gone or none of the policy's business. */
  set(target: Target, workload: CachedWorkload | undefined): void {
    const [key, namespace] = [subjectOf(target), target.namespace ?? ''];
    const all = this.#followed.get(namespace) ?? new Map<string, Followed>();
    const before = all.get(key);
    const isLive = workload && !this.#context.session.signal.aborted;
    const coverage = isLive ? this.coverageOf(target, workload) : undefined;
    if (coverage?.isCovered) all.set(key, this.#follow(target, coverage));
    else all.delete(key);
    // Only now, so that what is still wanted is not forgotten in between.
    for (const release of before?.release ?? []) release();
    if (all.size > 0) this.#followed.set(namespace, all);
    else this.#followed.delete(namespace);
  }

  /** Why changes there cannot be seen. */
  problemsIn(namespace: string): Problem[] {
    const { secrets, configMaps } = this.#shared;
    const all = this.#followed.get(namespace);
    const { error } = configMaps.mirrorIn(namespace) ?? {};
    const isUnwatched = error && all?.values().some(({ needsConfigMaps }) => needsConfigMaps);
    return [
      all && secrets.problemIn(namespace),
      isUnwatched && problemOf(`namespace/${namespace}`, 'watch ConfigMaps there', error),
    ].filter((problem) => !!problem);
  }

  #follow(target: Target, coverage: Coverage): Followed {
    const { secrets, configMaps } = this.#shared;
    const { possible, needsPatterns, needsConfigMaps, searchesConfigMaps } = coverage;
    const namespace = target.namespace ?? '';
    if (needsPatterns) void loadPatterns().then(this.#context.invalidate);
    const release = [secrets.want(namespace, secretsOf(coverage))];
    if (needsConfigMaps) release.push(configMaps.want(namespace));
    const sources = possible.map(({ key }) => key);
    return { target, sources, needsConfigMaps, searchesConfigMaps, release };
  }

  /** Without a source, any of them may have. */
  #changed(namespace: string, source: string | undefined): void {
    const all = this.#followed.get(namespace);
    if (all && !source) this.#context.touch(namespaceTarget(namespace));
    for (const { target, sources, searchesConfigMaps } of all?.values() ?? [])
      if (
        !source ||
        sources.includes(source) ||
        (searchesConfigMaps && source.startsWith('configmap/'))
      )
        this.#context.touch(target);
  }
}
