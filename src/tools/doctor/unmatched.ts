import pLimit from 'p-limit';
import { conditionOf } from '../../api/condition.ts';
import type { Install } from '../../api/install.ts';
import { keyOf } from '../../base/resource.ts';
import { DESCRIBED_KINDS } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { WORKLOADS } from '../../kube/resources.ts';
import { listServed } from '../../rbac/live-objects.ts';
import type { Finding } from './finding.ts';
import { copyingAmong, type Listed } from './objects.ts';

const advice = ({ resource, object }: Listed, what: string, field: string): Finding => ({
  check: 'unmatched',
  advice: true,
  message: `${resource.kind} ${keyOf(object.metadata)} ${what}`,
  fix: `look for a typo in spec.${field}`,
});

/** An object with no target is Ready, since targets may come later. So is one with a typo. */
export function withoutTargets(objects: Listed[]): Finding[] {
  return objects.flatMap((listed) => {
    const { status } = listed.object;
    if (conditionOf(status)?.status !== 'True') return [];
    const choice = DESCRIBED_KINDS.find(({ resource }) => resource === listed.resource)?.choice;
    if (choice?.matched(listed.object) !== 0) return [];
    return advice(listed, `matches no ${choice.noun}`, choice.field);
  });
}

/** A namespace may lack a workload under `restart`, but one that all of them lack is suspect. */
export async function absentWorkloads(
  client: Client,
  install: Install,
  objects: Listed[],
): Promise<Finding[]> {
  const named = (await copyingAmong(objects)).flatMap((share) =>
    (share.format.restarts?.(share.object) ?? []).map((one) => ({ share, ...one })),
  );
  const findings: Finding[] = [];
  await pLimit(16).map(named, async ({ share, kind, name }) => {
    const found = await listServed(client, install, WORKLOADS[kind], { name, metadataOnly: true });
    if (found.length === 0)
      findings.push(advice(share, `restarts ${kind} ${name}, which no namespace has`, 'restart'));
  });
  return findings;
}

/** What an object passes over, and cannot itself see. */
export async function passedOver(client: Client, objects: Listed[]): Promise<Finding[]> {
  const found = await pLimit(4).map(objects, async ({ resource, object }) => {
    const kind = DESCRIBED_KINDS.find((one) => one.resource === resource);
    return (await kind?.advice?.(object, client)) ?? [];
  });
  return found.flat().map((one) => ({ check: 'unmatched', advice: true, ...one }));
}
