import type { Result } from '../sandbox/process.ts';

export function chapter(title: string): void {
  console.log(`\n${title}`);
}

export function line(what: string, result: string): void {
  console.log(`  ${what.padEnd(58)} ${result}`);
}

/** Prints what happened, and stops the demo if it is not what the story says. */
export function show(what: string, happened: string, expected: string | RegExp): void {
  line(what, happened);
  if (!happened.match(expected)) throw new Error(`expected ${String(expected)}`);
}

/** A skopeo run in a word. Only the registry's own refusal counts as one. */
export function verdict({ code, stderr }: Result): string {
  if (code === 0) return 'ok';
  return /unauthorized|authentication required|denied|invalid username/i.test(stderr)
    ? 'refused'
    : `failed: ${stderr.trim()}`;
}
