import { conditionOf } from '../../api/condition.ts';
import { NODE_DELIVERIES } from '../../api/kinds.ts';
import { AUTH_FILE } from '../../api/node-paths.ts';
import { messageOf } from '../../base/errors.ts';
import { keyOf } from '../../base/resource.ts';
import type { Client } from '../../kube/client.ts';
import { SECRETS } from '../../kube/resources.ts';
import { authFileOf } from '../../registry/auth-file.ts';
import { containersRegistry } from '../../registry/match-containers.ts';
import { type MergeInput, mergeSources } from '../../registry/merge.ts';
import { type Gathered, orNote } from './pod.ts';

/** The node's file cannot be read from here, so it is made again from those sources that the agent says have arrived. */
export async function gatherForNode(client: Client, name: string): Promise<Gathered> {
  const delivery = await client.get(NODE_DELIVERIES, { name });
  if (!delivery)
    throw new Error(`there is no NodeDelivery ${name}: the node does not exist, or the controller is not running`);
  const { pools = [], sources = [], withdrawn = [] } = delivery.spec;
  const report = conditionOf(delivery.status);
  const notes = [
    `its pools are: ${pools.join(', ') || 'none'}`,
    report ? `its agent says ${report.reason}: ${report.message}` : 'its agent has never reported',
    ...withdrawn.map((slot) => `source ${slot.replace(/^\w+:/, '')} is missing or invalid, and has been withdrawn`),
  ];

  const inputs: MergeInput[] = [];
  for (const listed of sources) {
    const source = keyOf(listed);
    const arrived = delivery.status?.delivered?.includes(listed.digest ?? '');
    notes.push(`source ${source} (${listed.delivery}) has ${arrived ? '' : 'not '}arrived`);
    const secret = arrived ? await orNote(client.get(SECRETS, listed), `the Secret ${source}`, notes) : 'denied';
    try {
      if (secret !== 'denied') inputs.push({ source, entries: authFileOf(secret?.data).entries });
    } catch (error) {
      notes.push(`source ${source} is unusable: ${messageOf(error)}`);
    }
  }
  if (sources.length > 0)
    notes.push(`${AUTH_FILE} hides /etc/ostree/auth.json: bootc reads only the first file that exists`);
  return { keyrings: [{ origin: AUTH_FILE, file: mergeSources(inputs, containersRegistry) }], notes };
}
