import { basename, dirname, join } from 'node:path';
import { NODE_DELIVERIES } from '../../api/kinds.ts';
import type { NodeDelivery, NodeDeliveryStatus, OutputFailure } from '../../api/node-delivery.ts';
import { CLAIM_DIR, OUTPUT_FILES } from '../../api/node-paths.ts';
import { messageOf } from '../../base/errors.ts';
import type { Metadata } from '../../base/resource.ts';
import { count } from '../../base/text.ts';
import { SECOND } from '../../base/time.ts';
import { Heartbeat } from '../../controller/heartbeat.ts';
import { WorkQueue } from '../../controller/queue.ts';
import type { Running } from '../../controller/runtime.ts';
import type { Client } from '../../kube/client.ts';
import { Mirror, type Update } from '../../kube/mirror.ts';
import { agentLeaseFor } from '../../node-link/agent-lease.ts';
import { reportAgentStatus, reportDelay, type Verdict } from '../../node-link/agent-status.ts';
import { KeyPair } from '../../node-link/sealing.ts';
import { whyRefused } from './allowed-images.ts';
import { FolderWatch } from './folder-watch.ts';
import { type Content, contentsOf, type OutputOptions, Outputs } from './outputs.ts';
import { type ReadSource, SourceReader } from './source-reader.ts';
import { Stager } from './stager.ts';

/** Changes on disk are noticed at once; this catches those that inotify cannot report. */
const POLL = 10 * SECOND;

export interface AgentOptions extends OutputOptions {
  client: Client;
  signal: AbortSignal;
  node: string;
  mountDir: string;
  command: string[];
  allowImages: string[];
}

export async function startAgent(options: AgentOptions): Promise<Running> {
  return new Agent(
    options,
    await Outputs.open(options),
    await KeyPair.keptAt(join(options.stateDir, 'key.pem')),
  );
}

/**
 * Keeps the files and the status in separate passes, so that an API server that hangs cannot delay
 * a repair.
 */
class Agent implements Running {
  readonly done: Promise<void>;
  readonly #options: AgentOptions;
  readonly #outputs: Outputs;
  readonly #key: KeyPair;
  readonly #reader: SourceReader;
  readonly #stager: Stager | undefined;
  readonly #mirror: Mirror<NodeDelivery>;
  readonly #queue: WorkQueue;
  readonly #heartbeat: Heartbeat;
  readonly #folders: FolderWatch[];
  /**
   * The last one seen. That it is gone is no word to withdraw: the controller may be down, or the
   * CRD deleted.
   */
  #delivery: NodeDelivery | undefined;
  /** The UID of the NodeDelivery whose Lease has had its first renewal. */
  #leasedFor: string | undefined;
  #reportAt = 0;
  #report: { uid?: string; fields: NodeDeliveryStatus; verdict: Verdict } | undefined;

  constructor(options: AgentOptions, outputs: Outputs, key: KeyPair) {
    const { client, log, signal, node, hostRoot, mountDir, command } = options;
    [this.#options, this.#outputs, this.#key] = [options, outputs, key];
    this.#reader = new SourceReader(node, key, mountDir, (source) => outputs.entriesFrom(source));
    this.#queue = new WorkQueue({
      concurrency: 2,
      signal,
      work: (job) => (job === 'file' ? this.#keepFile() : this.#keepStatus()),
      onError: (job, error) =>
        log.warn({ error: messageOf(error) }, `could not update the ${job}; retrying`),
    });
    const recheck = () => this.#queue.add('file');
    const wake = (delay: number) => this.#queue.addAfter('file', delay);
    const paths = {
      authfile: join(hostRoot, OUTPUT_FILES.Ostree),
      recordPath: join(hostRoot, CLAIM_DIR, 'staged-image'),
    };
    this.#stager = command.length > 0 ? new Stager({ command, ...paths, log, wake }) : undefined;
    this.#folders = [
      new FolderWatch(mountDir, recheck),
      ...outputs.files.map(
        ({ path }) => new FolderWatch(dirname(path), recheck, (name) => name === basename(path)),
      ),
    ];
    this.#mirror = new Mirror(client, { resource: NODE_DELIVERIES, name: node });
    this.#mirror.listeners.add((update) => this.#noticed(update));
    this.#heartbeat = new Heartbeat({ client, log, signal, lease: () => this.#lease() });
    this.done = Promise.all([this.#queue.done, this.#heartbeat.done]).then(async () => {
      this.#mirror.stop();
      for (const folder of this.#folders) folder.close();
      await this.#stager?.stop();
    });
  }

  ready(): boolean {
    return this.#mirror.synced;
  }

  /** A renewal vouches for the files, so there is none before the first pass over them. */
  #lease(): Metadata | undefined {
    const delivery = this.#mirror.get({ name: this.#options.node });
    return this.#report && delivery && agentLeaseFor(delivery);
  }

  #noticed(update: Update<NodeDelivery> | undefined): void {
    // From the mirror, not the update: after a restore of etcd, another spec can come under the
    // same version.
    this.#delivery = this.#mirror.get({ name: this.#options.node }) ?? this.#delivery;
    const { error } = this.#mirror;
    if (!update && error)
      this.#options.log.warn(
        { error: error.message },
        'cannot watch the NodeDelivery; the file stays as it is',
      );
    const [before, after] = [update?.before?.metadata, update?.after?.metadata];
    // Someone else's change to the status is undone after a moment: two agents for one node must
    // not spin.
    if (before && before.uid === after?.uid && before.generation === after?.generation)
      this.#queue.addAfter('status', SECOND);
    else this.#queue.add('file');
    if (after && before?.generation !== after.generation)
      this.#reportAt = performance.now() + reportDelay(after);
  }

  async #keepFile(): Promise<void> {
    const delivery = this.#delivery;
    if (!delivery) return;
    this.#queue.addAfter('file', POLL);
    const { spec } = delivery;
    if (!this.#report) await this.#stager?.resume();
    const sources = await this.#reader.read(spec);
    const written: Content[] = [];
    const failures: OutputFailure[] = [];
    for (const ofPools of contentsOf(spec, sources)) {
      const content = this.#outputs.withNodeLogins(ofPools);
      const failure = await this.#write(content);
      if (failure) failures.push(failure);
      else written.push(content);
    }
    for (const folder of this.#folders) folder.refresh();
    const staging = this.#stage(
      spec.image,
      written.find(({ name }) => name === 'Ostree'),
    );

    const inFiles = new Set(written.flatMap((content) => content.sources));
    const { outputs } = this.#options;
    const fields = {
      observedGeneration: delivery.metadata.generation,
      publicKey: this.#key.publicKey,
      challenge: spec.challenge,
      delivered: [...inFiles].flatMap(({ current, listed }) => (current && listed.digest) || []),
      outputs,
      failedOutputs: failures.length > 0 ? failures : undefined,
      canStage: !!this.#stager,
      stagedImage: this.#stager?.staged,
    };
    // A failure to stage comes first: it is told nowhere else, and the outputs have failedOutputs.
    const stalled = staging?.reason === 'Progressing' ? undefined : staging;
    const ready: Verdict = {
      reason: 'Ready',
      message: `${count(sources.length, 'source')} in place`,
    };
    const verdict = stalled ?? failures[0] ?? awaited(sources) ?? staging ?? ready;
    this.#report = { uid: delivery.metadata.uid, fields, verdict };
    if (this.#reportAt > performance.now())
      this.#queue.addAfter('status', this.#reportAt - performance.now());
    else this.#queue.add('status');
  }

  async #write(content: Content): Promise<OutputFailure | undefined> {
    if (content.name === 'Ostree') this.#stager?.expose(content.merged.entries);
    const failure = await this.#outputs.write(content);
    if (failure?.reason === 'WriteFailed') this.#queue.addAfter('file', 2 * SECOND);
    const known = this.#report?.fields.failedOutputs?.some(
      ({ message }) => message === failure?.message,
    );
    if (failure && !known) this.#options.log.warn({ reason: failure.reason }, failure.message);
    return failure;
  }

  /** Stages the image once its credentials are in the file, and says what is still lacking. */
  #stage(image: string | undefined, file: Content | undefined): Verdict | undefined {
    const stager = this.#stager;
    if (!stager) return undefined;
    const refusal = image && whyRefused(image, this.#options.allowImages);
    // A source with no digest has never had content for this node, and the controller holds back
    // any image that needs it.
    const current = file?.sources.every((source) => source.current || !source.listed.digest);
    stager.want(refusal ? undefined : image, current ? file?.merged.entries : undefined);

    if (refusal) return { reason: 'NotAllowed', message: refusal };
    if (stager.failure) return { reason: 'StageFailed', message: stager.failure.message };
    return image && stager.staged !== image
      ? { reason: 'Progressing', message: `staging ${image}` }
      : undefined;
  }

  async #keepStatus(): Promise<void> {
    // The next renewal may be 30 seconds away, and until then the agent would count as silent.
    if (this.#leasedFor !== this.#report?.uid) {
      this.#leasedFor = this.#report?.uid;
      await this.#heartbeat.beat();
    }
    const delivery = this.#mirror.get({ name: this.#options.node });
    const report = this.#report;
    if (!delivery || !report || report.uid !== delivery.metadata.uid) return;
    await reportAgentStatus(
      this.#options.client,
      this.#mirror,
      delivery,
      report.fields,
      report.verdict,
    );
  }
}

function awaited(sources: ReadSource[]): Verdict | undefined {
  const late = sources.find(({ current }) => !current);
  if (!late) return undefined;
  const step =
    late.listed.delivery === 'Mounted' && late.listed.digest
      ? 'kubelet to mount'
      : 'the controller to send';
  return { reason: 'Progressing', message: `waiting for ${step} ${late.source}` };
}
