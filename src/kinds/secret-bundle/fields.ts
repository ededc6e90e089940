import { SECRETS } from '../../kube/resources.ts';
import { WRITE } from '../../rbac/actions.ts';
import { OWNERS, ownerGrantNames } from '../../rbac/bundle-guard.ts';
import { SERVICE_ACCOUNT_NAME, SUSPEND } from '../../rbac/common-fields.ts';
import { READ } from '../../rbac/declaration.ts';
import { type Action, type Cel, EVERYTHING, type FieldTable } from '../../rbac/field-table.ts';
import { dropped, fewer } from '../../rbac/narrowing.ts';
import { literal } from '../../rbac/policy.ts';
import { actingAccount } from '../../rbac/tenancy.ts';
import { MARKS } from './marks.ts';
import { allSecretNames, bootstrapSecretName, SUFFIXES } from './names.ts';
import { likelyResourceOf } from './owner.ts';
import type { SecretBundle } from './schema.ts';

const clusterSecrets = (suffixes: string[]) =>
  `${literal(suffixes)}.map(suffix, variables.spec.?clusterName.orValue(object.metadata.name) + '-' + suffix)`;

const PROFILE_SECRETS = `(variables.spec.profile == 'Custom' ? [object.metadata.name] : variables.spec.profile == 'Talos' ? ${clusterSecrets(['talos', 'ca', 'talosconfig'])} : ${clusterSecrets(SUFFIXES)})`;

const bootstrapSecrets = (where: Cel) =>
  `variables.spec.?bootstrapData.orValue([]).filter(data, ${where}).map(data, data.name + ${literal(bootstrapSecretName(''))})`;

const keep: Action<SecretBundle> = {
  rights: [
    {
      field: 'spec.profile',
      // A template can put any field of a bundle that exists into another Secret.
      rule: 'a bundle may have only Secrets that you could read and write',
      verbs: ['get', ...WRITE],
      resource: "'secrets'",
      namespaces: '[request.namespace]',
      names: `${PROFILE_SECRETS} + ${bootstrapSecrets('true')}`,
    },
  ],
  needs: (object) => ({
    grants: [
      {
        account: actingAccount(object),
        namespace: object.metadata.namespace,
        resource: SECRETS,
        names: allSecretNames(object),
        verbs: [...READ, 'create', 'patch'],
        why: 'Create the Secrets of the bundle; it may never delete one',
      },
    ],
  }),
};

const giveOwner: Action<SecretBundle> = {
  rights: [
    {
      field: 'spec.ownerRef',
      rule: 'a Secret goes with its owner, so you may give one only to a Secret that you may delete',
      verbs: ['delete'],
      resource: "'secrets'",
      namespaces: '[request.namespace]',
      names: `(has(variables.spec.ownerRef) ? ${PROFILE_SECRETS} : []) + ${bootstrapSecrets('has(variables.spec.ownerRef) || has(data.ownerRef)')}`,
    },
  ],
  needs(object) {
    const { ownerRef, bootstrapData = [] } = object.spec;
    const names = allSecretNames(object).flatMap((secret) => {
      const entry = bootstrapData.find(({ name }) => bootstrapSecretName(name) === secret);
      const owner = entry?.ownerRef ?? ownerRef;
      return owner ? ownerGrantNames(secret, owner) : [];
    });
    const grant = {
      account: actingAccount(object),
      namespace: object.metadata.namespace,
      resource: OWNERS,
      names,
      verbs: ['assign'],
      why: 'Pass the policy on owners',
    };
    const owners = [ownerRef, ...bootstrapData.map((entry) => entry.ownerRef)].flatMap((owner) => {
      const resource = owner && likelyResourceOf(owner);
      return resource ? { resource, name: owner.name } : [];
    });
    const byKind = Map.groupBy(owners, ({ resource }) => `${resource.plural}.${resource.group}`);
    const reads = [...byKind.values()].flatMap(([first, ...rest]) =>
      first
        ? {
            ...grant,
            resource: first.resource,
            names: [first, ...rest].map(({ name }) => name),
            verbs: ['get'],
            why: 'Check that an owner exists before a Secret names it',
          }
        : [],
    );
    return { grants: names.length > 0 ? [grant, ...reads] : [] };
  },
};

const OWNER = ['apiVersion', 'kind', 'name', 'uid'];
const ITEM = ['password.length', 'password.alphabet', 'bytes.length', 'ca.commonName', 'ca.days'];

export const BUNDLE_FIELDS: FieldTable<SecretBundle> = {
  policy: 'bundle-authors',
  actions: [keep, giveOwner],
  spec: {
    profile: { does: EVERYTHING },
    clusterName: { does: EVERYTHING },
    items: { does: [keep], parts: ['name', ...ITEM], narrows: fewer },
    bootstrapData: {
      does: [keep, giveOwner],
      parts: ['name', 'template', ...OWNER.map((part) => `ownerRef.${part}`)],
      narrows: fewer,
    },
    ownerRef: { does: [keep, giveOwner], parts: OWNER },
    regenerate: { does: [keep], narrows: dropped },
    serviceAccountName: SERVICE_ACCOUNT_NAME,
    suspend: SUSPEND,
  },
  // These tell a lost bundle or item from a new one, so an edit does what `regenerate` does.
  annotations: {
    [MARKS.fingerprint]: { does: [keep] },
    [MARKS.generating]: { does: [keep] },
    [MARKS.generated]: { does: [keep] },
    [MARKS.external]: { does: [keep] },
  },
};
