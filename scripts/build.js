import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';

// Everything is bundled, so the package has no dependencies to install, and split, so each command loads only its own.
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
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
});
await chmod('dist/keyward.js', 0o755);
