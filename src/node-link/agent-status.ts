import { dated } from '../api/condition.ts';
import { ANNOTATIONS, type Reason } from '../api/names.ts';
import type { CustomObject } from '../api/schema.ts';
import type { Condition } from '../api/status.ts';
import { replacing, sameJson } from '../base/json.ts';
import type { Metadata, Resource } from '../base/resource.ts';
import { truncate } from '../base/text.ts';
import { MINUTE, SECOND, timestamp } from '../base/time.ts';
import type { Client } from '../kube/client.ts';
import type { Mirror } from '../kube/mirror.ts';

/**
 * An agent with nothing new to say still reports this often, so that a dead one can be told from an
 * idle one.
 */
export const HEARTBEAT = 10 * MINUTE;

/**
 * A report costs the API server as much as a delivery, so in a large rotation the other nodes'
 * deliveries go first. The controller's backlog is a guess, and early in a rotation a low one.
 */
export function longestReportDelay({ annotations }: Metadata): number {
  const backlog = Number(annotations?.[ANNOTATIONS.backlog]) || 0;
  return Math.min(2.5 * backlog, 30 * SECOND);
}

/** Spread over the last third of the time allowed, so that the reports do not come at once. */
export const reportDelay = (delivery: Metadata) =>
  (longestReportDelay(delivery) * (2 + Math.random())) / 3;

interface AgentStatus {
  observedGeneration?: number;
  conditions?: Condition[];
  heartbeatTime?: string;
}

export interface Verdict {
  reason: Reason | 'Ready';
  message: string;
}

/** Writes an agent's status if it has changed or a heartbeat is due. */
export async function reportAgentStatus<T extends CustomObject<unknown, AgentStatus>>(
  client: Client,
  mirror: Mirror<T>,
  object: T,
  fields: NonNullable<T['status']>,
  { reason, message }: Verdict,
): Promise<void> {
  const now = Date.now();
  const present = object.status;
  const ready = {
    type: 'Ready',
    status: reason === 'Ready' ? 'True' : 'False',
    reason,
    message: truncate(message, 1000),
  } as const;
  const status = {
    ...fields,
    conditions: [dated(ready, present, now)],
    heartbeatTime: present?.heartbeatTime,
  };
  if (sameJson(status, present) && now - Date.parse(present?.heartbeatTime ?? '') < HEARTBEAT)
    return;

  status.heartbeatTime = timestamp(now);
  const patch = { metadata: { uid: object.metadata.uid }, status: replacing(present, status) };
  const resource: Resource<T> = mirror.spec.resource;
  mirror.record(await client.patch(resource, object.metadata, patch, { subresource: 'status' }));
}
