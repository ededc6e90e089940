import {
  cpSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../sandbox/cluster.ts';
import { applyAll, Installation } from '../../sandbox/installation.ts';
import { output, Program, run, scratchFolder, until } from '../../sandbox/process.ts';
import * as resources from '../../src/api/kinds.ts';
import { refOf, typeMeta } from '../../src/base/resource.ts';
import { KINDS } from '../../src/kinds/index.ts';
import { CONFIG_MAPS } from '../../src/kube/resources.ts';
import { kind } from '../support/public-certificate/kind.ts';
import { pair, reports, TLS } from '../support/sharing.ts';

const FOLDER = 'test/support/public-certificate';
const LINE = "  (await import('./public-certificate/kind.ts')).kind,\n";

/** The program with that folder and that line added, as docs/architecture.md says. */
async function buildWithKind() {
  const root = scratchFolder();
  for (const path of ['src', 'scripts/build.js', 'package.json', 'tsconfig.json'])
    cpSync(path, join(root, path), { recursive: true });
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
  const folder = join(root, 'src/kinds/public-certificate');
  mkdirSync(folder);
  for (const file of readdirSync(FOLDER)) {
    const text = readFileSync(join(FOLDER, file), 'utf8');
    writeFileSync(join(folder, file), text.replaceAll('../../../src/', '../../'));
  }
  const list = join(root, 'src/kinds/index.ts');
  writeFileSync(list, readFileSync(list, 'utf8').replace(/^\];$/m, `${LINE}];`));
  await output(run(process.execPath, ['scripts/build.js'], { cwd: root }));
  return join(root, 'dist/keyward.js');
}

test('a folder and one line give a kind to the controller and to every command', async () => {
  expect(readFileSync('docs/architecture.md', 'utf8')).toContain(LINE.trim());
  const program = await buildWithKind();
  await using cluster = await Cluster.start();
  const [{ admin }, { resource }, site] = [cluster, kind, new Installation(cluster)];
  const cli = (args, input) =>
    run(process.execPath, [program, ...args], { env: cluster.env, input });
  const json = async (args, input) =>
    JSON.parse((await cli([...args, '-o', 'json'], input)).stdout);

  const features = '--features=sharing';
  await applyAll(admin, await output(cli(['manifests', features])));
  await until('the kind is served', () => admin.list(resource));
  for (const name of ['infra', 'shop']) await cluster.namespace(name);
  await cluster.secret('infra/tls', pair(1), TLS);
  const key = 'keyward-system/ca';
  const spec = { source: refOf('infra/tls'), namespaces: { names: ['shop'] } };
  const file = JSON.stringify({ ...typeMeta(resource), metadata: refOf(key), spec });

  const grants = await output(cli(['rbac', '-f', '-', features], file));
  expect(grants).toMatch(
    /PublicCertificate keyward-system\/ca asks[^]*secrets tls[^]*configmaps ca/,
  );
  await applyAll(admin, grants);
  expect((await json(['diff', '-f', '-', features], file)).changes).toMatchObject([
    { effect: 'create', target: { kind: 'ConfigMap', namespace: 'shop', name: 'ca' } },
  ]);

  const env = cluster.podEnv(await site.token());
  const controller = new Program(process.execPath, [program, 'controller', features], { env });
  onTestFinished(() => controller.stop('SIGKILL'));
  await site.declare(resource, key, spec);
  await reports(site, resource, key, 'Ready');
  const copy = () => admin.get(CONFIG_MAPS, refOf('shop/ca'));
  expect((await copy()).data).toEqual({ 'tls.crt': 'cert-1' });
  expect((await json(['status', '-A'])).items).toMatchObject([
    {
      kind: 'PublicCertificate',
      ready: true,
      sources: ['infra/tls'],
      details: ['published as ca'],
    },
  ]);

  await site.declare(resource, key, { ...spec, suspend: true });
  await reports(site, resource, key, 'Suspended');
  await admin.delete(resource, refOf(key));
  await expect.poll(() => admin.get(resource, refOf(key))).toBeUndefined();
  const { items } = await json(['prune', features]);
  expect(new Set(items.map(({ object, result, what }) => `${object} ${result} ${what}`))).toEqual(
    new Set([`PublicCertificate/${key} removed copy`, `PublicCertificate/${key} kept grant`]),
  );
  expect(await copy()).toBeUndefined();
});

/** Each of these is about one kind alone, or about the first pod of the two kinds of pull Secret. */
const ABOUT_ONE_KIND = [
  'api/kinds.ts',
  'cli/actions/bundle.ts',
  'sources/exports.ts',
  'tools/audit/pools.ts',
  'tools/doctor/bundles.ts',
  'tools/doctor/first-pod.ts',
  'tools/migration/import.ts',
  'tools/migration/reloader.ts',
  'tools/prune/pool-shares.ts',
];

const filesOutsideKindsWith = (pattern) =>
  globSync('**/*.ts', { cwd: 'src', exclude: ['kinds/**', '**/*.test.ts'] })
    .filter((file) => pattern.test(readFileSync(join('src', file), 'utf8')))
    .toSorted();

test('the engine and the commands that serve every kind name none', () => {
  const kinds = new Set(KINDS.map(({ resource }) => resource));
  const constants = Object.entries(resources).flatMap(([name, one]) =>
    kinds.has(one) ? name : [],
  );
  const names = KINDS.map(({ resource }) => resource.kind);
  const naming = new RegExp(
    `\\b(${constants.join('|')})\\b|['"\`](${names.join('|')})['"/]|kinds/[a-z-]+/`,
  );
  expect(filesOutsideKindsWith(naming)).toEqual(ABOUT_ONE_KIND);
});

test('nor do they tell a kind by a field that it alone has', async () => {
  const declared = await Promise.all(KINDS.map((one) => one.declare()));
  const fields = declared.flatMap(({ declaration }) => Object.keys(declaration.schema.spec.shape));
  const own = fields.filter((field) => fields.indexOf(field) === fields.lastIndexOf(field));
  expect(own).toEqual(expect.arrayContaining(['nodeSelector', 'audience', 'profile']));
  const field = `(${own.join('|')})`;
  const asking = new RegExp(
    `'${field}' in [\\w.]*spec\\b|\\bobject\\.spec\\??\\.${field}\\b|\\bspec as [^;]*\\b${field}\\b`,
  );
  expect(filesOutsideKindsWith(asking)).toEqual([
    // This one reads a TokenRequest's expirationSeconds.
    'rbac/token-policy.ts',
    'tools/audit/pools.ts',
  ]);
});

test('the steps of a pass can be read at one sitting', () => {
  expect(readFileSync('src/delivery/reconcile.ts', 'utf8').split('\n').length).toBeLessThan(150);
});
