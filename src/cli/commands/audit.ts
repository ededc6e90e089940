import { type Command, Option } from 'commander';
import { keepMemorySmall } from '../heap.ts';
import {
  collect,
  lazily,
  namespaceName,
  namespaceOption,
  objectName,
  outputOption,
} from '../options.ts';

const filesOption = () =>
  new Option(
    '-f, --filename <file>',
    'take the RBAC and the copies from files or folders, with no cluster; - is standard input (repeatable)',
  ).argParser(collect);

export function addAuditCommands(program: Command): void {
  program
    .command('consumers')
    .description(
      'Show the pods that use a Secret or a copy of it, and which run on an earlier value',
    )
    .argument('<name>', 'the Secret', objectName)
    .addOption(namespaceOption())
    .option('--stale', 'list only those on an earlier value, and exit 1 if there are any')
    .addOption(outputOption())
    .action(lazily(async () => (await import('../actions/consumers.ts')).listConsumers));

  const audit = program.command('audit').description('Check least privilege');

  audit
    .command('who-can')
    .description('Show who can read a Secret, or any in a namespace, or a copy')
    .argument('[name]', 'the Secret', objectName)
    .addOption(namespaceOption())
    .option('-A, --all-namespaces', 'rank who can read the most, across the cluster')
    .addOption(filesOption())
    .option('--show-built-in', "in text, also list Kubernetes' own subjects")
    .option('--fail-on-cluster-wide', 'exit 1 if anyone who is not allowed can read every Secret')
    .option(
      '--allow <subject>',
      'such as Group:system:masters or ServiceAccount:kube-system/* (repeatable)',
      collect,
    )
    .option('--allow-file <file>', 'the same, one on each line')
    .addOption(outputOption('mermaid'))
    .action(lazily(async () => (await import('../actions/audit.ts')).whoCanRead));

  audit
    .command('what-can')
    .description('Show the Secrets that someone can read, with copies traced to their sources')
    .argument('<subject>', 'such as User:jo, Group:dev or ServiceAccount:ci/deployer')
    .option('--group <name>', 'a group that the subject is in (repeatable)', collect)
    .addOption(filesOption())
    .option('-n, --namespace <name>', 'with -f, that of objects that have none', namespaceName)
    .addOption(outputOption())
    .action(lazily(async () => (await import('../actions/audit.ts')).whatCanBeRead));

  audit
    .command('minimize')
    .description('Print the smallest RBAC that allows what a user was allowed to do in audit logs')
    .argument(
      '<log...>',
      'JSON lines, an EventList, or an EKS or AKS export, gzipped or not; - is standard input',
    )
    .requiredOption('--user <name>', 'such as system:serviceaccount:NAMESPACE:NAME')
    .option('--name <name>', 'the name of the roles and bindings (default: from the user)')
    .hook('preAction', keepMemorySmall(16, { computes: true }))
    .action(lazily(async () => (await import('../actions/minimize.ts')).minimize));
}
