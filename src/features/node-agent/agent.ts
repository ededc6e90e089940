import { basename, dirname, join } from 'node:path';
import { NODE_DELIVERIES } from '../../api/kinds.ts';
import type { NodeDelivery, NodeDeliveryStatus } from '../../api/node-delivery.ts';
import { AUTH_FILE } from '../../api/node-paths.ts';
import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { count } from '../../base/text.ts';
import { SECOND } from '../../base/time.ts';
import type { Client } from '../../kube/client.ts';
import { type Change, Mirror } from '../../kube/mirror.ts';
import { containersRegistry } from '../../registry/match-containers.ts';
import { mergeSources } from '../../registry/merge.ts';
import { reportAgentStatus, type Verdict } from '../../runtime/agent-status.ts';
import { WorkQueue } from '../../runtime/queue.ts';
import type { Running } from '../../runtime/runtime.ts';
import { KeyPair } from '../../runtime/sealing.ts';
import { FolderWatch } from './folder-watch.ts';
import { HostFile } from './host-file.ts';
import { type ReadSource, SourceReader } from './source-reader.ts';
import { Stager } from './stager.ts';

/** Changes on disk are noticed at once; this catches those that inotify cannot report. */
const POLL = 10 * SECOND;
/** The controller remakes a deleted NodeDelivery within this time, unless the node itself is gone. */
const ABSENCE_GRACE = 5 * SECOND;

export interface AgentOptions {
  client: Client;
  log: Log;
  signal: AbortSignal;
  node: string;
  hostRoot: string;
  stateDir: string;
  mountDir: string;
  takeOver: boolean;
  command: string[];
}

export async function startAgent(options: AgentOptions): Promise<Running> {
  const file = new HostFile(options.hostRoot, options.takeOver);
  await file.clearDrafts();
  return new Agent(options, file, await KeyPair.keptAt(join(options.stateDir, 'key.pem')));
}

/** Keeps the file and the status in separate passes, so that an API server that hangs cannot delay a repair. */
class Agent implements Running {
  readonly done: Promise<void>;
  readonly #options: AgentOptions;
  readonly #file: HostFile;
  readonly #key: KeyPair;
  readonly #reader: SourceReader;
  readonly #stager: Stager | undefined;
  readonly #mirror: Mirror<NodeDelivery>;
  readonly #queue: WorkQueue;
  readonly #folders: FolderWatch[];
  #absentSince: number | undefined;
  #report: { uid?: string; fields: NodeDeliveryStatus; verdict: Verdict } | undefined;

  constructor(options: AgentOptions, file: HostFile, key: KeyPair) {
    const { client, log, signal, node, mountDir, command } = options;
    [this.#options, this.#file, this.#key] = [options, file, key];
    this.#reader = new SourceReader(node, key, mountDir, file);
    this.#queue = new WorkQueue({
      concurrency: 2,
      signal,
      work: (job) => (job === 'file' ? this.#keepFile() : this.#keepStatus()),
      onError: (job, error) => log.warn({ error: messageOf(error) }, `could not update the ${job}; retrying`),
    });
    const recheck = () => this.#queue.add('file');
    const wake = (delay: number) => this.#queue.addAfter('file', delay);
    this.#stager = command.length > 0 ? new Stager({ command, authfile: file.path, log, wake }) : undefined;
    this.#folders = [
      new FolderWatch(mountDir, recheck),
      new FolderWatch(dirname(file.path), recheck, (name) => name === basename(AUTH_FILE)),
    ];
    this.#mirror = new Mirror(client, { resource: NODE_DELIVERIES, name: node });
    this.#mirror.listeners.add((change) => this.#noticed(change));
    this.done = this.#queue.done.then(async () => {
      this.#mirror.stop();
      for (const folder of this.#folders) folder.close();
      await this.#stager?.stop();
    });
  }

  ready(): boolean {
    return this.#mirror.synced;
  }

  #noticed(change: Change<NodeDelivery> | undefined): void {
    const { error } = this.#mirror;
    if (!change && error)
      this.#options.log.warn({ error: error.message }, 'cannot watch the NodeDelivery; the file stays as it is');
    const [before, after] = [change?.before?.metadata, change?.after?.metadata];
    // Someone else's change to the status is undone after a moment: two agents for one node must not spin.
    if (before && before.uid === after?.uid && before.generation === after?.generation)
      this.#queue.addAfter('status', SECOND);
    else this.#queue.add('file');
  }

  async #keepFile(): Promise<void> {
    if (!this.#mirror.synced) return;
    this.#queue.addAfter('file', POLL);
    const delivery = this.#mirror.get({ name: this.#options.node });
    this.#absentSince = delivery ? undefined : (this.#absentSince ?? performance.now());
    const grace = (this.#absentSince ?? -Infinity) + ABSENCE_GRACE - performance.now();
    if (grace > 0) return this.#queue.addAfter('file', grace);

    const spec = delivery?.spec ?? {};
    if (this.#stager && !this.#report) this.#stager.staged = delivery?.status?.stagedImage;
    const { sources, merged, failure } = await this.#write(spec);
    for (const folder of this.#folders) folder.refresh();
    // A source with no digest has never had content for this node, and the controller holds back any image that needs it.
    const current = !failure && sources.every((source) => source.current || !source.listed.digest);
    this.#stager?.want(spec.image, current ? merged?.entries : undefined);

    const fields = {
      observedGeneration: delivery?.metadata.generation,
      publicKey: this.#key.publicKey,
      challenge: spec.challenge,
      delivered: failure ? [] : sources.flatMap(({ current: arrived, listed }) => (arrived && listed.digest) || []),
      canStage: !!this.#stager,
      stagedImage: this.#stager?.staged,
    };
    this.#report = { uid: delivery?.metadata.uid, fields, verdict: failure ?? this.#verdict(sources, spec.image) };
    this.#queue.add('status');
  }

  async #write(spec: NodeDelivery['spec']) {
    const { log } = this.#options;
    const failed = (failure: Verdict) => {
      if (this.#report?.verdict.message !== failure.message) log.warn({ reason: failure.reason }, failure.message);
      return { sources: [], merged: undefined, failure };
    };
    try {
      const sources = await this.#reader.read(spec);
      const merged = mergeSources(sources, containersRegistry);
      this.#stager?.expose(merged.entries);
      const result = await this.#file.sync(merged);
      if (result === 'foreign') {
        return failed({
          reason: 'Conflict',
          message: `${AUTH_FILE} was there before the agent; remove it, or start the agent with --take-over`,
        });
      }
      if (result !== 'unchanged')
        log.info({ path: this.#file.path, registries: merged.origins.size }, `auth file ${result}`);
      return { sources, merged, failure: undefined };
    } catch (error) {
      this.#queue.addAfter('file', 2 * SECOND);
      // The name of the temporary file would make each attempt look like news.
      return failed({ reason: 'WriteFailed', message: `cannot write ${AUTH_FILE}: ${messageOf(error).split(',')[0]}` });
    }
  }

  #verdict(sources: ReadSource[], image: string | undefined): Verdict {
    const late = sources.find(({ current }) => !current);
    const stager = this.#stager;
    if (stager?.failure) return { reason: 'StageFailed', message: stager.failure.message };
    if (late) {
      const awaited =
        late.listed.delivery === 'Mounted' && late.listed.digest ? 'kubelet to mount' : 'the controller to send';
      return { reason: 'Progressing', message: `waiting for ${awaited} ${late.source}` };
    }
    if (stager && image && stager.staged !== image) return { reason: 'Progressing', message: `staging ${image}` };
    return { reason: 'Ready', message: `${count(sources.length, 'source')} in place` };
  }

  async #keepStatus(): Promise<void> {
    const delivery = this.#mirror.get({ name: this.#options.node });
    const report = this.#report;
    if (!delivery || !report || report.uid !== delivery.metadata.uid) return;
    await reportAgentStatus(this.#options.client, this.#mirror, delivery, report.fields, report.verdict);
  }
}
