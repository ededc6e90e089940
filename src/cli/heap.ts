import { handlePendingSignals } from './signals.ts';

const MARKER = '--max-semi-space-size';

/** For a process that mostly waits on a server. */
const FOR_WAITING = [
  // The top tier of the compiler takes 5 MiB, and makes such work no faster.
  '--no-turbofan',
  // Nor does it help undici's parser, which is WebAssembly.
  '--liftoff-only',
  // One line of code makes both what a watch keeps and what a request drops. Having seen the first,
  // V8 would put the second straight into the old generation too.
  '--no-allocation-site-pretenuring',
];

/**
 * Starts this process over, under the same process id, with settings that keep its memory small.
 * Left to itself on a large machine, V8 lets garbage double the resident size, and these settings
 * have no effect once it is running.
 */
export function keepMemorySmall(
  youngMebibytes: number,
  { computes = false } = {},
): () => Promise<void> {
  return async () => {
    const { execPath, execArgv, argv, env } = process;
    const chosen = [...execArgv, env.NODE_OPTIONS ?? ''].some((text) =>
      text.replaceAll('_', '-').includes(MARKER),
    );
    if (chosen || process.platform === 'win32') return;
    const flags = [`${MARKER}=${youngMebibytes}`, '--heap-growing-percent=10'];
    if (!computes) flags.push(...FOR_WAITING);
    // A signal that is caught but not yet handled would be lost.
    await handlePendingSignals();
    // glibc gives each of Node's threads an arena of its own, and seldom hands one back.
    process.execve?.(execPath, [execPath, ...flags, ...execArgv, ...argv.slice(1)], {
      MALLOC_ARENA_MAX: '1',
      ...env,
    });
  };
}
