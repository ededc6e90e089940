import { SECOND } from '../base/time.ts';

const SHUTDOWN_LIMIT = 15 * SECOND;

/** Fires on SIGTERM or Ctrl-C. A second signal, or a shutdown that hangs, ends the process at once. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(1);
      controller.abort(new Error(`received ${name}`));
      setTimeout(() => process.exit(1), SHUTDOWN_LIMIT).unref();
    });
  }
  return controller.signal;
}
