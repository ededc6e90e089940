// Plain JavaScript, because npm also runs this as `prepare`, wherever it happens to have put a
// clone.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, rm, symlink } from 'node:fs/promises';

// For `npm install -g <git URL>`, npm runs `prepare` without installing the build tools here.
if (!existsSync('node_modules/esbuild')) {
  execFileSync(
    'npm',
    [
      'ci',
      '--include=dev',
      '--ignore-scripts',
      '--global=false',
      '--location=project',
      '--prefix=.',
    ],
    { stdio: ['ignore', 2, 2] },
  );
}
const { build } = await import('esbuild');

// An `import` of one of these reads all of its exports, and so loads what Node would have put off:
// a WebSocket client, the root certificates, the test tools. That is 5 MiB in every process.
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:(http|tls|util|process)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined,
    );
    onLoad({ filter: /^/, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

// Everything is bundled, so the package has no dependencies to install, and split, so each command
// loads only its own.
await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/cli/keyward.ts'],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'linked',
  // The CommonJS libraries in the bundle call require() for Node's own modules.
  banner: {
    js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);",
  },
  plugins: [lazyBuiltins],
  logLevel: 'warning',
});
await chmod('dist/keyward.js', 0o755);
await symlink('keyward.js', 'dist/keyward');
