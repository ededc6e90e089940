import { isObjectName, MANAGER } from '../../api/names.ts';
import { isObject, parseJson } from '../../base/json.ts';
import { keyOf } from '../../base/resource.ts';
import { refersTo } from '../../delivery/accounts.ts';
import { referencesAddedTo } from '../../kinds/described.ts';
import type { ServiceAccount } from '../../kube/resources.ts';
import type { Finding } from './finding.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

interface FieldManager {
  manager?: string;
  operation?: string;
  fieldsV1?: object;
}

/**
 * Accounts whose `imagePullSecrets` someone applies without Keyward's entries. The list is atomic,
 * so each such apply conflicts or takes them out, and Keyward puts them back.
 */
export function contestedAccounts(accounts: ServiceAccount[]): Finding[] {
  return accounts.flatMap((account): Finding[] => {
    const names = (account.imagePullSecrets ?? []).flatMap(({ name }) => name ?? []);
    const added = new Set(referencesAddedTo(account).map(({ secretName }) => secretName));
    const ours = names.filter((name) => added.has(name));
    if (ours.length === 0) return [];
    const subject = `the imagePullSecrets of the account ${keyOf(account.metadata)}`;
    // The API server takes any text for a name here, and a fix must not carry a tenant's words.
    const fix = `in the manifest that is applied, list them as they are now: ${names.filter(isObjectName).join(', ')}`;
    const finding = { check: 'contested', fix } as const;
    const fight = (rival: string) => [
      { ...finding, message: `${rival} and Keyward both write ${subject}` },
    ];
    if (lastAppliedLacks(account, ours)) return fight('kubectl apply');

    // OpenShift adds one to every account, with a patch that keeps the others.
    const builtIn = `${account.metadata.name}-dockercfg-`;
    if (names.every((name) => added.has(name) || name.startsWith(builtIn))) return [];
    const others = ((account.metadata.managedFields ?? []) as FieldManager[]).filter(
      ({ manager }) => manager !== MANAGER,
    );
    if (others.some(({ fieldsV1 = {} }) => 'f:imagePullSecrets' in fieldsV1)) return [];
    const applier = others.find(({ operation }) => operation === 'Apply');
    if (applier) return fight(applier.manager ?? 'a server-side apply');
    // A manager that held only this list vanishes when Keyward takes it, and leaves no trace.
    const message = `Keyward has added to ${subject}; if they are kept in git, the next apply will conflict`;
    return others.length === 0 ? [{ ...finding, message, advice: true }] : [];
  });
}

function lastAppliedLacks({ metadata }: ServiceAccount, names: string[]): boolean {
  const applied = parseJson(metadata.annotations?.[LAST_APPLIED] ?? '');
  if (!isObject(applied) || !Array.isArray(applied.imagePullSecrets)) return false;
  const listed = applied.imagePullSecrets.filter(isObject);
  return names.some((name) => !refersTo(listed, name));
}
