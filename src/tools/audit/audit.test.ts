import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseManifests } from '../../base/manifest-files.ts';
import { CopyGraph } from '../../kinds/copy-graph.ts';
import { boundRules, subjectKey } from '../../rbac/rbac-objects.ts';
import { boundRole } from '../../rbac/roles.ts';
import { readEvents } from './audit-log.ts';
import { mermaidOf, textOf } from './draw.ts';
import { Minimizer } from './minimize.ts';
import { rbacFromFiles } from './rbac-files.ts';
import { whoCan } from './who-can.ts';

const grant = (name, namespace, verb, resource, rest = {}, subject = { kind: 'User', name }) =>
  boundRole(
    { name, namespace },
    [{ apiGroups: [''], resources: [resource], verbs: [verb], ...rest }],
    subject,
  );
const readersOf = (objects, question = { namespace: 'ns', name: 'db' }) =>
  whoCan(
    boundRules(rbacFromFiles(parseManifests(JSON.stringify(objects.flat()), 'it'), 'default')),
    question,
    new CopyGraph(),
  );
const READER = grant(
  'reader',
  'ns',
  'get',
  'secrets',
  {},
  { kind: 'ServiceAccount', namespace: 'home', name: 'reader' },
);
const RBAC = { apiGroups: ['rbac.authorization.k8s.io'] };

test.each(
  [
    [grant('u', 'ns', 'create', 'pods'), true],
    [grant('u', 'elsewhere', 'create', 'pods'), false],
    [grant('u', 'home', 'create', 'pods'), true],
    [
      grant('u', 'ns', 'patch', 'deployments', { apiGroups: ['apps'], resourceNames: ['web'] }),
      true,
    ],
    [grant('u', 'ns', 'create', '*/exec'), true],
    [grant('u', 'ns', 'get', 'pods'), false],
    [grant('u', 'home', 'create', 'serviceaccounts/token', { resourceNames: ['reader'] }), true],
    [grant('u', 'home', 'create', 'serviceaccounts/token', { resourceNames: ['other'] }), false],
    [grant('u', undefined, 'impersonate', 'serviceaccounts'), true],
    [grant('u', undefined, 'impersonate', 'users', { resourceNames: ['nobody'] }), false],
    [grant('u', undefined, 'impersonate', 'groups'), true],
    [grant('u', 'ns', 'bind', 'clusterroles', RBAC), true],
    [grant('u', 'ns', 'escalate', 'roles', RBAC), true],
    [grant('u', undefined, 'get', 'nodes/proxy'), true],
    [grant('u', 'ns', 'get', 'nodes/proxy'), false],
    [
      [
        ...grant('u', undefined, 'impersonate', 'groups', { resourceNames: ['g'] }),
        ...grant('g', 'home', 'impersonate', 'serviceaccounts', {}, { kind: 'Group', name: 'g' }),
      ],
      true,
    ],
  ].map(([objects, reads]) => ({ objects, reads })),
)('indirect path %#: $reads', ({ objects, reads }) => {
  expect(readersOf([READER, objects]).find(({ name }) => name === 'u')?.direct).toBe(
    reads ? false : undefined,
  );
});

test('ranks who can read the most, knows the built-in roles, and draws any name safely', () => {
  const [, admin] = grant('a"]\nx', undefined, '', '');
  const objects = [
    READER,
    grant('named', 'ns', 'get', 'secrets', { resourceNames: ['db'] }),
    { ...admin, roleRef: { kind: 'ClusterRole', name: 'admin' } },
  ];
  const readers = readersOf(objects, {});
  expect(readers.map(subjectKey)).toEqual([
    'User:a"]\nx',
    'ServiceAccount:home/reader',
    'User:named',
  ]);
  expect(mermaidOf(readers, {})).toContain('n0["User:a#34;#93;#10;x"]');
});

const asRule = (verb, resource, rest) => [
  verb,
  resource,
  { apiGroups: ['authentication.k8s.io'], ...rest },
];
const AS_READER = asRule('impersonate:serviceaccount', 'serviceaccounts');
const ON_SECRETS = ['impersonate-on:serviceaccount:get', 'secrets'];
const U = { kind: 'User', name: 'u' };

test.each([
  ['both grants', ['home', ...AS_READER], ['ns', ...ON_SECRETS], true],
  ['the identity alone', ['home', ...AS_READER], ['ns', 'get', 'pods'], false],
  ['the action alone', ['ns', 'get', 'pods'], ['ns', ...ON_SECRETS], false],
  ['an identity that reads nothing', ['other', ...AS_READER], ['ns', ...ON_SECRETS], false],
  ['an action elsewhere', ['home', ...AS_READER], ['other', ...ON_SECRETS], false],
  ['another name', ['home', ...AS_READER], ['ns', ...ON_SECRETS, { resourceNames: ['x'] }], false],
  [
    'another mode',
    ['home', ...AS_READER],
    ['ns', 'impersonate-on:user-info:get', 'secrets'],
    false,
  ],
  ['a harmless action', ['home', ...AS_READER], ['ns', ON_SECRETS[0], 'pods'], false],
  ['pods', ['home', ...AS_READER], ['ns', 'impersonate-on:serviceaccount:create', 'pods'], true],
  [
    "someone else's action",
    ['home', ...AS_READER],
    ['ns', ...ON_SECRETS, {}, { ...U, name: 'v' }],
    false,
  ],
  [
    "a group's action",
    ['home', ...AS_READER],
    ['ns', ...ON_SECRETS, {}, { kind: 'Group', name: 'g' }],
    true,
  ],
  [
    'a user who reads',
    [undefined, ...asRule('impersonate:user-info', 'users', { resourceNames: ['jane'] })],
    [undefined, 'impersonate-on:user-info:list', 'secrets'],
    true,
  ],
  [
    'system:masters',
    [undefined, ...asRule('impersonate:user-info', 'groups')],
    [undefined, 'impersonate-on:user-info:list', 'secrets'],
    false,
  ],
  [
    'a node',
    [undefined, ...asRule('impersonate:associated-node', 'nodes')],
    ['ns', 'impersonate-on:associated-node:get', 'secrets'],
    true,
  ],
])('constrained impersonation with %s', (_name, identity, action, reads) => {
  const grants = [identity, action].map(([namespace, verb, resource, rest, subject = U], i) =>
    grant(`part-${i}`, namespace, verb, resource, rest, subject),
  );
  const others = [
    grant('jane', 'ns', 'get', 'secrets'),
    grant('masters', 'ns', 'get', 'secrets', {}, { kind: 'Group', name: 'system:masters' }),
  ];
  expect(readersOf([READER, ...others, ...grants]).some(({ name }) => name === 'u')).toBe(reads);
});

test('of two overlays that define one name, neither hides the other', () => {
  const overlays = [
    grant('app', undefined, 'list', 'secrets', {}, U),
    grant('app', undefined, 'list', 'pods', {}, { ...U, name: 'v' }),
  ];
  for (const objects of [overlays, overlays.toReversed()])
    expect(readersOf(objects).find(({ name }) => name === 'u').via).toHaveLength(1);
});

test('marks controllers by their grants, whatever they are called', () => {
  const account = (name) => ({ kind: 'ServiceAccount', namespace: 'tools', name });
  const may = (name, ...rest) =>
    grant(`${name}-${rest[0]}`, undefined, rest[0], rest[1], rest[2], account(name));
  const readers = readersOf(
    [
      may('a', '*', 'secrets'),
      may('b', 'watch', 'secrets'),
      may('b', 'patch', 'deployments', { apiGroups: ['apps'] }),
      may('c', 'list', 'secrets'),
      may('d', 'delete', 'secrets'),
      may('reflector', 'list', 'secrets', { resourceNames: ['one'] }),
      grant('person', undefined, '*', 'secrets'),
    ],
    {},
  );
  expect(
    readers.flatMap(({ name, controller }) => (controller ? [[name, controller]] : [])),
  ).toEqual([
    ['a', { writesSecrets: true, restartsWorkloads: false }],
    ['b', { writesSecrets: false, restartsWorkloads: true }],
    ['c', { writesSecrets: false, restartsWorkloads: false }],
  ]);
  expect(textOf(readers, { ranking: true, width: 80 })).toMatch(
    /tools\/a {2}cluster-wide\n {2}! .* like Reflector[^]*! .* like Reloader[^]*\n3 controllers can/,
  );
});

const event = (fields) => ({
  verb: 'get',
  user: { username: 'u' },
  responseStatus: { code: 200 },
  ...fields,
});

test.each([
  [{ verb: 'get', requestURI: '/api/v1/*', objectRef: { resource: '*' } }],
  [{ verb: 'get', requestURI: '/logs/*' }],
  [{ verb: 'get', requestURI: '/healthz', responseStatus: { code: 400 } }],
  [{ verb: 'get', requestURI: '/healthz', responseStatus: undefined, stage: 'RequestReceived' }],
])('%j grants nothing', (fields) => {
  const minimizer = new Minimizer('u');
  minimizer.observe(event(fields));
  expect(minimizer.manifests('m')).toEqual([]);
});

const rulesAfter = (fields) => {
  const minimizer = new Minimizer('u');
  minimizer.observe(event(fields));
  return minimizer
    .manifests('m')
    .flatMap(({ metadata, rules = [] }) =>
      rules.map(({ verbs, apiGroups, resources, resourceNames }) =>
        [metadata.namespace, verbs, apiGroups, resources, resourceNames].join('|'),
      ),
    );
};

test.each([
  ['user-info', { username: 'jane', groups: ['system:authenticated'] }, '', 'users|jane'],
  ['serviceaccount', { username: 'system:serviceaccount:a:app' }, 'a', 'serviceaccounts|app'],
  ['arbitrary-node', { username: 'system:node:n1', groups: ['system:nodes'] }, '', 'nodes|n1'],
  ['associated-node', { username: 'system:node:n1', groups: ['system:nodes'] }, '', 'nodes|'],
])('a call constrained as %s needs the identity and the action', (mode, actedAs, home, target) => {
  const rules = rulesAfter({
    impersonatedUser: actedAs,
    authenticationMetadata: { impersonationConstraint: `impersonate:${mode}` },
    objectRef: { resource: 'secrets', namespace: 'ns', name: 'db' },
  });
  expect(rules).toEqual([
    `${home}|impersonate:${mode}|authentication.k8s.io|${target}`,
    `ns|impersonate-on:${mode}:get||secrets|db`,
  ]);
});

test('events read the same in every form, wherever the chunks fall', async () => {
  const inCloudWatch = (one) => ({ timestamp: 1, message: JSON.stringify(one) });
  const inAzure = (one) => ({ category: 'kube-audit', properties: { log: JSON.stringify(one) } });
  const forms = [
    (events) => `\ufeff${events.map((one) => JSON.stringify(one)).join('\r\n\r\n')}`,
    (events) => JSON.stringify({ kind: 'EventList', items: events, metadata: { after: [{}] } }),
    (events) => JSON.stringify({ items: events, kind: 'EventList' }, undefined, 2),
    (events) => JSON.stringify(events),
    // EKS: filter-log-events, a subscription, an export to S3, and the console's JSON.
    (events) => JSON.stringify({ events: events.map(inCloudWatch), nextToken: 'n' }, undefined, 4),
    (events) =>
      events
        .map((one) =>
          JSON.stringify({ messageType: 'DATA_MESSAGE', logEvents: [inCloudWatch(one)] }),
        )
        .join(''),
    (events) => events.map((one) => `2026-01-02T03:04:05.678Z ${JSON.stringify(one)}`).join('\n'),
    (events) => JSON.stringify(events.map((one) => ({ '@message': one }))),
    // AKS: a storage account, an event hub, and AzureDiagnostics.
    (events) => events.map((one) => JSON.stringify(inAzure(one))).join('\n'),
    (events) => JSON.stringify({ records: events.map(inAzure) }),
    (events) => JSON.stringify(events.map((one) => ({ log_s: JSON.stringify(one) }))),
    (events) => events.map((one) => JSON.stringify(one, undefined, 2)).join('\n'),
  ];
  const note = fc.string({
    unit: fc.constantFrom('"', '\\', '{', ']', 'é', '"items":[', 'x'.repeat(900)),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(note, { minLength: 1 }),
      fc.constantFrom(...forms),
      fc.integer({ min: 7, max: 200 }),
      async (notes, form, size) => {
        const events = notes.map((text) => event({ text, requestObject: { items: [1] } }));
        const [bytes, seen] = [Buffer.from(form(events)), []];
        const chunks = Readable.from(
          Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
            bytes.subarray(i * size, i * size + size),
          ),
        );
        expect(await readEvents(chunks, (one) => seen.push(one))).toMatchObject({
          skipped: [],
          cutOff: false,
        });
        expect(seen).toEqual(events);
      },
    ),
    { numRuns: 200 },
  );
});

test.each([
  ['[{"insertId":"1","protoPayload":{"serviceName":"k8s.io"}}]', 'a GKE export'],
  ['---\ninsertId: a\nprotoPayload:\n  serviceName: k8s.io\n', 'a GKE export'],
  ['[{"RequestUri":"/api","Verb":"get","User":"{}"}]', "AKS's AKSAudit table"],
  ['{"results":[[{"field":"@message","value":"{}"}]]}', 'Logs Insights'],
  ['2026-01-02T03:04:05Z AUDIT: id="1" method="get" user="u"\n', 'legacy text format'],
  ['@timestamp,@message\r\n1,"{""verb"":""get""}"\r\n', 'CSV'],
])('names the format of %j', async (text, format) => {
  const { refusal } = await readEvents(Readable.from([Buffer.from(text)]), () => undefined);
  expect(refusal).toContain(format);
});

test('in indented JSON, the events after a broken one are read', async () => {
  const events = ['first', 'broken', 'last'].map((text) => event({ text }));
  const text = JSON.stringify({ items: events }, undefined, 2).replace('"broken"', 'broken');
  const seen = [];
  const { skipped } = await readEvents(Readable.from([Buffer.from(text)]), (one) => seen.push(one));
  expect([seen, skipped[0]]).toEqual([[events[0], events[2]], 2]);
});

test('lines that were cut from an array with their commas are reported, not guessed at', async () => {
  const text = ['a', 'b'].map((one) => `${JSON.stringify(event({ text: one }))},\n`).join('');
  const { skipped } = await readEvents(Readable.from([Buffer.from(text)]), () => undefined);
  expect(skipped).toHaveLength(2);
});

test('any line is taken or passed over, and an endless one is refused', async () => {
  const fields = fc.dictionary(
    fc.constantFrom(
      'objectRef',
      'impersonatedUser',
      'annotations',
      'requestURI',
      'responseStatus',
      '__proto__',
    ),
    fc.jsonValue(),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.oneof(
          fc.string(),
          fc.json(),
          fields.map((some) => JSON.stringify(event(some))),
        ),
      ),
      async (lines) => {
        const minimizer = new Minimizer('u');
        await readEvents(Readable.from([Buffer.from(lines.join('\n'))]), (one) =>
          minimizer.observe(one),
        );
        expect(JSON.stringify(minimizer.manifests('m'))).not.toContain('"*"');
      },
    ),
  );
  await expect(
    readEvents(Readable.from([Buffer.alloc(17 * 2 ** 20, 'x')]), () => undefined),
  ).rejects.toThrow('limit of 16 MiB');
});

test('a namespace stays one however its URL is spelt', () => {
  const minimizer = new Minimizer('u');
  minimizer.observe(
    event({
      verb: 'list',
      requestURI: '/api/v1/namespaces%2Fa/secrets',
      objectRef: { resource: 'secrets', namespace: 'a' },
    }),
  );
  expect(minimizer.manifests('m').map(({ kind }) => kind)).toEqual(['Role', 'RoleBinding']);
});
