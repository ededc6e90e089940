import { printable } from '../base/text.ts';
import { drawTree, type Tree } from '../base/tree.ts';

export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

export function printTrees(trees: Tree[]): void {
  const colour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  if (trees.length > 0) print(trees.map((tree) => drawTree(tree, colour).join('\n')).join('\n\n'));
}

/** Progress and remarks go to standard error, so that results can be piped. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  remark(`warning: ${text}`);
}

/** Ends the command with exit code 1 once its output is written. */
export function fail(): void {
  process.exitCode = 1;
}
