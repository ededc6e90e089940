import { WORKLOAD_PULL_SECRETS } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import { attempt } from '../../base/errors.ts';
import { isObject, parseJson } from '../../base/json.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import { type CachedCopy, contentOf } from '../../delivery/copies.ts';
import type { Format, Render } from '../../delivery/drivers/copy/format.ts';
import {
  authFileOf,
  DOCKER_CONFIG_JSON,
  PULL_SECRET_TYPES,
  printAuthFile,
} from '../../registry/auth-file.ts';
import { kubeletRegistry } from '../../registry/match-kubelet.ts';
import { mergeSources } from '../../registry/merge.ts';
import { LOGINS_WATCH, type Logins, parseLogins } from '../../sources/logins.ts';
import { type Kept, keptOn, type Retention } from '../../sources/retain.ts';
import { viaAfter } from '../../sources/source.ts';
import { copyOf, sourcesOf } from './names.ts';
import type { WorkloadPullSecret } from './schema.ts';

export const PULL_SECRETS: Format<WorkloadPullSecret, Logins> = {
  resource: WORKLOAD_PULL_SECRETS,
  sources: {
    of: sourcesOf,
    watch: () => LOGINS_WATCH,
    withdrawAfter: ({ spec }) => spec.withdrawAfter,
  },
  copy: copyOf,
  render: (content) => withVia(renderPullSecret(content), content),
  normalize(data) {
    const { content, flaws } = parseLogins({ data });
    // Another key, or an entry that cannot be used, would be lost.
    if (!content || flaws.length > 0 || Object.keys(data).length > 1) return undefined;
    const rendered = render([{ source: '', content, hold: false }], new Map());
    return typeof rendered === 'string' ? undefined : rendered.content;
  },
};

/** The origins name the sources. Only where those are copies is there more to tell. */
function withVia(merge: Render, { sources }: Retention<Logins>): Render {
  const isChained = sources.some(({ via }) => via?.length);
  // The copies may hold logins of a source that cannot be read now, so its way there must stay.
  if (!isChained && sources.some(({ state }) => state !== 'ready')) return merge;
  const via = isChained ? viaAfter(sources).join() : null;
  return (existing) => {
    const rendered = merge(existing);
    if (typeof rendered === 'string') return rendered;
    return { ...rendered, annotations: { ...rendered.annotations, [ANNOTATIONS.via]: via } };
  };
}

type Entries = Map<string, unknown>;

/**
 * A source that is held keeps the entries that it has in that very copy: whoever can edit one must
 * not feed the rest.
 */
export function renderPullSecret(retention: Retention<Logins>): Render {
  const fresh = render(keptOn(retention, []), new Map());
  if (!retention.record.replacement && !retention.kept.some(({ hold }) => hold)) return () => fresh;

  const rendered = new Map<string, ReturnType<Render>>();
  return (existing) => {
    if (!existing?.content) return fresh;
    const id = `${existing.content.digest} ${existing.metadata.annotations?.[ANNOTATIONS.origins]}`;
    if (!rendered.has(id)) {
      const held = entriesByOrigin(existing);
      const unclear = retention.kept.some(({ hold }) => hold) || fresh === 'none' ? 'keep' : fresh;
      rendered.set(id, held ? render(keptOn(retention, [...held.keys()]), held) : unclear);
    }
    return rendered.get(id) ?? 'keep';
  };
}

function render(kept: Kept<Logins>[], held: Map<string, Entries>): ReturnType<Render> {
  const inputs = kept.flatMap(({ source, content, hold }) => {
    const own = [...((hold && held.get(source)) || [])];
    // Where the source can be read, only its broken entries fall back on the copy.
    const broken = new Set(content?.broken.map(kubeletRegistry));
    const fallback = content ? own.filter(([key]) => broken.has(kubeletRegistry(key))) : own;
    const entries = [
      content?.entries,
      fallback.length > 0 ? new Sensitive(new Map(fallback)) : undefined,
    ];
    return entries.flatMap((some) => (some ? { source, entries: some } : []));
  });
  // A copy whose every source has gone must not live on as an empty one because another cannot be
  // read.
  if (inputs.length === 0) return kept.length > 0 && held.size === 0 ? 'keep' : 'none';

  const { entries, origins } = mergeSources(inputs, kubeletRegistry);
  // Entries are noted by position and not by key, since people do put passwords into the URLs that
  // they use as keys.
  const sources = [...origins.keys()].toSorted().map((key) => origins.get(key) ?? '');
  const positions = Object.groupBy(sources.keys(), (position) => sources[position] ?? '');
  return {
    type: PULL_SECRET_TYPES.dockerconfigjson,
    content: contentOf({
      [DOCKER_CONFIG_JSON]: encodeBase64(printAuthFile(entries.reveal()).reveal()),
    }),
    annotations: { [ANNOTATIONS.origins]: JSON.stringify(positions) },
  };
}

/** `undefined` if the copy has been edited so that its entries can no longer be told apart. */
function entriesByOrigin({ metadata, data }: CachedCopy): Map<string, Entries> | undefined {
  const positions = parseJson(metadata.annotations?.[ANNOTATIONS.origins] ?? '');
  const entries = attempt(() => authFileOf(data))?.entries.reveal();
  if (!entries || !isObject(positions) || Object.values(positions).flat().length !== entries.size)
    return undefined;
  const keys = [...entries.keys()].toSorted();
  return new Map(
    Object.entries(positions).map(([source, list]) => {
      const ours = new Set(Array.isArray(list) ? list : []);
      const own = keys.filter((_, position) => ours.has(position));
      return [source, new Map(own.map((key) => [key, entries.get(key)]))];
    }),
  );
}
