import { resolve } from 'node:path';
import { startAgent } from '../../features/node-agent/agent.ts';
import { type DaemonFlags, runDaemon } from '../daemon.ts';

interface AgentFlags extends DaemonFlags {
  nodeName: string;
  hostRoot: string;
  stateDir: string;
  mountDir: string;
  takeOver: boolean;
}

export function agent(flags: AgentFlags, command: string[]): Promise<void> {
  const { nodeName: node, hostRoot, stateDir, mountDir, takeOver } = flags;
  return runDaemon('agent', flags, ({ client, log, signal }) =>
    startAgent({
      client: client.with({ signal }),
      log,
      signal,
      node,
      hostRoot: resolve(hostRoot),
      stateDir,
      mountDir,
      takeOver,
      command,
    }),
  );
}
