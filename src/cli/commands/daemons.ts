import type { Command } from 'commander';
import { CONTROLLER_FEATURES } from '../../api/install.ts';
import { DEFAULT_MOUNT_DIR, DEFAULT_STATE_DIR } from '../../api/node-paths.ts';
import { keepMemorySmall } from '../heap.ts';
import {
  aggregateOption,
  durationOption,
  insecureRegistryOption,
  lazily,
  objectName,
  withDaemonOptions,
  withInstallOptions,
} from '../options.ts';

export function addDaemonCommands(program: Command): void {
  const controller = withInstallOptions(program.command('controller'), CONTROLLER_FEATURES)
    .description('Run the controllers')
    .option('--leader-elect', 'work only while holding the Lease keyward-controller')
    .addOption(insecureRegistryOption())
    .addOption(aggregateOption())
    .addOption(durationOption('--image-poll <duration>', "how often to resolve each pool's tag", '3m'))
    .hook('preAction', keepMemorySmall(4))
    .action(lazily(async () => (await import('../actions/controller.ts')).controller));

  const agent = program
    .command('agent')
    .description("Keep a node's /run/ostree/auth.json current")
    .argument('[command...]', 'after --, the command that stages an image; {image} and {authfile} are filled in')
    .requiredOption('--node-name <name>', 'the node that this agent runs on', objectName)
    .option('--host-root <dir>', "where the host's file system is", '/')
    .option('--state-dir <dir>', "where to keep the agent's key", DEFAULT_STATE_DIR)
    .option('--mount-dir <dir>', 'where the aggregate Secret is mounted', DEFAULT_MOUNT_DIR)
    .option('--take-over', 'replace an auth file that the agent did not write', false)
    .hook('preAction', keepMemorySmall(1))
    .action(lazily(async () => (await import('../actions/agent.ts')).agent));

  for (const command of [controller, agent]) withDaemonOptions(command);
}
