import { accountUser } from '../base/resource.ts';
import { DEFAULT_NAMESPACE } from './names.ts';

export const CONTROLLER_FEATURES = ['nodes', 'workloads', 'identities', 'bundles'] as const;
export const FEATURES = [...CONTROLLER_FEATURES, 'registry-auth', 'encryption'] as const;
export type FeatureName = (typeof FEATURES)[number];

/** The three flags that describe an install. */
export interface Install {
  namespace: string;
  /** The namespaces served, its own among them. Left out, all. */
  namespaces?: string[];
  features: FeatureName[];
}

export function serves(install: Install, namespace: string): boolean {
  return install.namespaces?.includes(namespace) ?? true;
}

export function userOf(install: Install, account: string): string {
  return accountUser(install.namespace, account);
}

/** The flags that name this install, for commands quoted in messages. */
export function installFlags({ namespace, namespaces }: Install): string {
  const own = namespace === DEFAULT_NAMESPACE ? '' : ` --namespace ${namespace}`;
  return own + (namespaces ? ` --namespaces ${namespaces.join(',')}` : '');
}

/** The name of an admission policy. It includes the namespace, so that installs can stand side by side. */
export function policyName(install: Install, purpose: string): string {
  return `${purpose}.${install.namespace}.keyward.dev`;
}
