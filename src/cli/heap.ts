const FLAG = '--max-semi-space-size';

/**
 * Starts this process over, under the same process id, with a small young generation. On a large machine V8 otherwise
 * lets it grow until resident memory has doubled, and the flag has no effect once V8 is running.
 */
export function limitYoungGeneration(mebibytes: number): () => void {
  return () => {
    const chosen = [...process.execArgv, process.env.NODE_OPTIONS ?? ''].some((text) =>
      text.replaceAll('_', '-').includes(FLAG),
    );
    if (chosen || process.platform === 'win32') return;
    const { execPath, execArgv, argv, env } = process;
    process.execve?.(execPath, [execPath, `${FLAG}=${mebibytes}`, ...execArgv, ...argv.slice(1)], env);
  };
}
