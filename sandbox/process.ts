import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../src/base/errors.ts';
import { pause } from '../src/base/time.ts';

const KEPT_OUTPUT = 8 * 1024 * 1024;
const children = new Set<ChildProcess>();
const folders = new Set<string>();

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  removeScratchFolders();
});

/** Makes Ctrl-C an ordinary exit, which stops every process and removes every folder made here. */
export function cleanUpOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
}

export function scratchFolder(parent = tmpdir()): string {
  const folder = mkdtempSync(join(parent, 'keyward-'));
  folders.add(folder);
  return folder;
}

export function fileWith(content: string | Buffer, name = 'file'): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export function removeScratchFolders(): void {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  folders.clear();
}

export interface RunOptions {
  input?: string | Buffer;
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface Result {
  /** `null` if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A child process whose output is kept. It never outlives this process. */
export class Program {
  stdout = '';
  stderr = '';
  readonly exited: Promise<Result>;
  readonly #child: ChildProcess;

  constructor(command: string, args: string[], { input, env, cwd }: RunOptions = {}) {
    // The exit handler does not run after SIGKILL; with setpriv the kernel ends the child even
    // then.
    const guard = existsSync('/usr/bin/setpriv') ? ['/usr/bin/setpriv', '--pdeathsig', 'KILL'] : [];
    const [program = command, ...rest] = [...guard, command, ...args];
    // No child may find the developer's own cluster by default.
    const isolated = {
      ...process.env,
      KUBECONFIG: '/nonexistent',
      KUBERNETES_SERVICE_HOST: undefined,
      ...env,
    };
    const child = spawn(program, rest, { env: isolated, cwd });
    this.#child = child;
    children.add(child);
    child.stdin.on('error', () => undefined).end(input);
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => (this.stdout += chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
      this.stderr =
        this.stderr.length > KEPT_OUTPUT
          ? this.stderr.slice(-KEPT_OUTPUT / 2) + chunk
          : this.stderr + chunk;
    });
    this.exited = new Promise((resolve, reject) => {
      child.once('error', reject).once('close', (code) => {
        children.delete(child);
        const missing = code === 127 && this.stderr.startsWith('setpriv:');
        if (missing) reject(new Error(`${command} is not installed; run this through ./dev`));
        else resolve({ code, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get pid(): number {
    return this.#child.pid ?? 0;
  }

  get running(): boolean {
    return children.has(this.#child);
  }

  /** Resident memory in MiB: now, and at its highest. */
  memory(): { now: number; peak: number } {
    const path = `/proc/${this.pid}/status`;
    const status = existsSync(path) ? readFileSync(path, 'utf8') : '';
    const field = (name: string) =>
      Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
    return { now: field('VmRSS'), peak: field('VmHWM') };
  }

  /** For a process that was started with `--metrics-address=127.0.0.1:0`. */
  async metricsUrl(): Promise<string> {
    return `http://127.0.0.1:${await this.until('it listens', () => /"metricsPort":(\d+)/.exec(this.stderr)?.[1])}`;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Result> {
    this.signal(signal);
    return this.exited;
  }

  /** Waits for a condition, and fails with this program's output if it exits first. */
  async until<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
    const value = await until(what, async () => !this.running || (await check()), 180_000);
    if (!this.running)
      throw new Error(`exited before ${what}:\n${(await this.exited).stderr.slice(-3000)}`);
    return value as NonNullable<T>;
  }
}

export function run(command: string, args: string[], options?: RunOptions): Promise<Result> {
  return new Program(command, args, options).exited;
}

/** The standard output of a program that must succeed. */
export async function output(running: Promise<Result>): Promise<string> {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`exit code ${code}: ${stderr || stdout}`);
  return stdout;
}

/** Polls until `check` gives something truthy; one that throws has not yet. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeout = 60_000,
  interval = 25,
): Promise<NonNullable<T>> {
  const deadline = performance.now() + timeout;
  for (;;) {
    let cause = '';
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = `: ${messageOf(error)}`;
    }
    if (performance.now() > deadline) throw new Error(`timed out waiting until ${what}${cause}`);
    await pause(interval);
  }
}
