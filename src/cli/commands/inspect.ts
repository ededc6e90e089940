import type { Command } from 'commander';
import { durationOption, lazily, namespaceOption, outputOption } from '../options.ts';

export function addInspectCommands(program: Command): void {
  program
    .command('status')
    .description('Show what has arrived where, and what lags and why')
    .addOption(namespaceOption())
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('-w, --watch', 'follow changes')
    .addOption(outputOption())
    .action(lazily(async () => (await import('../actions/status.ts')).status));

  program
    .command('wait')
    .description('Wait until the sources as they are now have reached every target')
    .argument('<kind/name>', 'the object, such as nodepullsecret/workers')
    .addOption(namespaceOption())
    .addOption(durationOption('--timeout <duration>', 'how long to wait', '60s'))
    .addOption(outputOption())
    .action(lazily(async () => (await import('../actions/status.ts')).wait));
}
