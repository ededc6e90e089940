import { keyward } from '../sandbox/cluster.ts';
import { output, run } from '../sandbox/process.ts';
import { alternate, figure, timed } from './measure.ts';

export async function startupBench(): Promise<void> {
  const { bare, help } = await alternate(41, {
    bare: () => timed(() => output(run(process.execPath, ['-e', '']))),
    help: () => timed(() => output(keyward(['--help']))),
  });
  figure('bare Node, median of 41', bare, 'ms');
  figure('keyward --help, median of 41', help, 'ms');
  figure('ratio', help / bare, '×', { atMost: 3 });
}
