import type { Command } from 'commander';
import { CONTROLLER_FEATURES } from '../../api/install.ts';
import { DEFAULT_MOUNT_DIR, DEFAULT_STATE_DIR } from '../../api/node-paths.ts';
import { keepMemorySmall } from '../heap.ts';
import {
  address,
  aggregateOption,
  allowImageOption,
  clusterDomainOption,
  durationOption,
  insecureRegistryOption,
  lazily,
  objectName,
  outputsOption,
  tokenHostOption,
  withDaemonOptions,
  withInstallOptions,
} from '../options.ts';

export function addDaemonCommands(program: Command): void {
  const controller = withInstallOptions(program.command('controller'), CONTROLLER_FEATURES)
    .description('Run the controllers')
    .option('--leader-elect', 'work only while holding the Lease keyward-controller')
    .option('--without-policies', 'write even while the admission policies are not in force')
    .addOption(insecureRegistryOption())
    .addOption(tokenHostOption())
    .addOption(aggregateOption())
    .addOption(
      durationOption('--image-poll <duration>', "how often to resolve each pool's tag", '3m'),
    )
    .addOption(clusterDomainOption())
    .hook('preAction', keepMemorySmall(4))
    .action(lazily(async () => (await import('../actions/controller.ts')).controller));

  const agent = program
    .command('agent')
    .description("Keep a node's auth files current")
    .argument(
      '[command...]',
      'after --, the command that stages an image; {image} and {authfile} are filled in',
    )
    .requiredOption('--node-name <name>', 'the node that this agent runs on', objectName)
    .option('--host-root <dir>', "where the host's file system is", '/')
    .option('--state-dir <dir>', "where to keep the agent's key", DEFAULT_STATE_DIR)
    .option('--mount-dir <dir>', 'where the aggregate Secret is mounted', DEFAULT_MOUNT_DIR)
    .option('--take-over', 'replace or hide an auth file that the agent did not write', false)
    .addOption(outputsOption('--outputs'))
    .addOption(allowImageOption())
    .hook('preAction', keepMemorySmall(1))
    .action(lazily(async () => (await import('../actions/agent.ts')).agent));

  program
    .command('link-kubelet')
    .description(
      "Link kubelet's config.json to the Kubelet output; the agent's pod runs this once, before the agent",
    )
    .option('--host-root <dir>', "where the host's file system is", '/')
    .option('--state-dir <dir>', "the agent's state folder", DEFAULT_STATE_DIR)
    .option(
      '--take-over',
      'replace a config.json that is already there, and keep it beside the link',
      false,
    )
    .action(lazily(async () => (await import('../actions/agent.ts')).link));

  program
    .command('find-logins')
    .description(
      "Find the node's own logins that the outputs would hide; the agent's pod runs this once, before the agent",
    )
    .option('--host-root <dir>', "where the host's file system is", '/')
    .option('--host-view <dir>', 'where more of it is mounted, for reading')
    .addOption(outputsOption('--outputs'))
    .action(lazily(async () => (await import('../actions/agent.ts')).findLogins));

  const registryAuth = program
    .command('registry-auth')
    .description('Serve registry tokens for ServiceAccounts at /token')
    .requiredOption('--listen <host:port>', 'the address to serve on', address)
    .requiredOption('--service <name>', "the registry's auth.token.service")
    .requiredOption('--issuer <name>', "the registry's auth.token.issuer")
    .requiredOption('--audience <name>', 'the audience that passwords must have')
    .requiredOption(
      '--signing-cert <file>',
      "a certificate in, or issued by one in, the registry's rootcertbundle",
    )
    .requiredOption('--signing-key <file>', 'its key: RSA, P-256 or P-384')
    .option('--tls-cert <file>', 'serve TLS with this certificate')
    .option('--tls-key <file>', 'its key')
    .option(
      '--no-own-namespace-pull',
      'make accounts need a RoleBinding to pull from their own namespace too',
    )
    .hook('preAction', keepMemorySmall(8, { computes: true }))
    .action(lazily(async () => (await import('../actions/registry-auth.ts')).registryAuth));

  for (const command of [controller, agent, registryAuth]) withDaemonOptions(command);
}
