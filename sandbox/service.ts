import { Program } from './process.ts';

/** A server that can be killed and started again with the same arguments and data. */
export class Service {
  args: string[];
  program: Program | undefined;
  readonly #command: string;
  readonly #healthy: () => Promise<unknown>;

  constructor(command: string, args: string[], healthy: () => Promise<unknown>) {
    this.#command = command;
    this.args = args;
    this.#healthy = healthy;
  }

  async start(): Promise<void> {
    this.program = new Program(this.#command, this.args);
    await this.program.until(`${this.#command} is healthy`, this.#healthy);
  }

  async stop(): Promise<void> {
    await this.program?.stop('SIGKILL');
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }
}
