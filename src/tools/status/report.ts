import { conditionOf } from '../../api/condition.ts';
import { DEFAULT_FEATURES } from '../../api/install.ts';
import type { DeliveringObject, ReportedObject } from '../../api/schema.ts';
import type { ReportedStatus } from '../../api/status.ts';
import { keyOf, type Resource } from '../../base/resource.ts';
import { DESCRIBED_KINDS, type DescribedKind } from '../../kinds/described.ts';
import type { Progress } from '../../kinds/describer.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';

/** One object as `status -o json` and `wait -o json` print it. */
export interface Report {
  kind: string;
  name: string;
  namespace?: string;
  ready: boolean;
  reason: string;
  message: string;
  /** When `ready` last changed. */
  since?: string;
  warning?: string;
  sources: string[];
  targets: Progress[];
  details: string[];
  failures: NonNullable<ReportedStatus['failures']>;
}

export function reportOn(kind: DescribedKind, object: ReportedObject): Report {
  const { metadata, status } = object;
  const condition =
    status?.observedGeneration === metadata.generation ? conditionOf(status) : undefined;
  return {
    kind: kind.resource.kind,
    name: metadata.name,
    namespace: metadata.namespace,
    ready: condition?.status === 'True',
    reason: condition?.reason ?? 'Progressing',
    message: condition?.message ?? 'the controller has not reported on this spec yet',
    since: condition?.lastTransitionTime,
    warning: conditionOf(status, 'Warning')?.message,
    sources: kind.sources(object).map(keyOf),
    targets: kind.progress(object),
    details: [...kind.details(object), ...engineDetails(object as DeliveringObject)],
    failures: status?.failures ?? [],
  };
}

/** How far each wave has come, and the workloads that do not restart as others do. */
function engineDetails({ status: { rollout, notes = [] } = {} }: DeliveringObject): string[] {
  const waves = rollout?.waves?.map(({ targets, updated }, index, { length }) => {
    const isRest = index === length - 1;
    const passed = index < rollout.passed ? ', passed' : '';
    const state = targets === 0 && !isRest ? ', chooses no target' : passed;
    return `wave ${index + 1}${isRest ? ' (the rest)' : ''}  ${updated} of ${targets} updated${state}`;
  });
  return [...(waves ?? []), ...notes.map(({ subject, message }) => `${subject}: ${message}`)];
}

export interface Listing {
  found: { kind: DescribedKind; objects: ReportedObject[] }[];
  /** The kinds that the caller may not list. */
  denied: Resource[];
}

/** Lists every kind that is installed. Without a namespace, in all of them. */
export async function listObjects(
  client: Client,
  namespace: string | undefined,
  kinds = DESCRIBED_KINDS,
): Promise<Listing> {
  const listing: Listing = { found: [], denied: [] };
  for (const kind of kinds) {
    try {
      listing.found.push({ kind, objects: await client.list(kind.resource, { namespace }) });
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      // A feature that is off by default mostly is off, and then no team has a role for its kind.
      const isUsual = DEFAULT_FEATURES.some((name) => name === kind.feature);
      if (error.status === 403 && isUsual) listing.denied.push(kind.resource);
    }
  }
  if (listing.found.length > 0) return listing;
  const where = namespace ? `in ${namespace}` : 'in every namespace; name one with -n';
  throw new Error(
    listing.denied.length > 0
      ? `you may not list ${listing.denied.map(({ plural }) => plural).join(', ')} ${where}`
      : 'Keyward is not installed in this cluster',
  );
}
