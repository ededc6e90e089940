import { InputError } from '../base/errors.ts';
import { kindNamed } from '../kinds/described.ts';
import type { Client } from '../kube/client.ts';

/** Reads KIND/NAME. The namespace of the context is known only once there is a client. */
export function objectNamed(target: string, flags: { namespace?: string }) {
  const [word = '', name, ...extra] = target.split('/');
  if (!name || extra.length > 0)
    throw new InputError(`expected KIND/NAME, such as nodepullsecret/workers, not "${target}"`);
  const kind = kindNamed(word);
  const refFor = (client: Client) => ({
    name,
    namespace: kind.resource.namespaced ? (flags.namespace ?? client.config.namespace) : undefined,
  });
  return { kind, refFor };
}
