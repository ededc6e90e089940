import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '../sandbox/cluster.ts';
import { type Fault, FaultProxy, isWatch, type Seen } from '../sandbox/fault-proxy.ts';
import { applyAll, Installation } from '../sandbox/installation.ts';
import { type Program, until } from '../sandbox/process.ts';
import { conditionOf } from '../src/api/condition.ts';
import { unverifiedClaims } from '../src/base/jwt.ts';
import { pause, SECOND } from '../src/base/time.ts';
import { listObjects, restoreObjects } from './objects.ts';
import type { Random } from './random.ts';
import { World } from './world.ts';

/** Each is part of the URL of one of the controller's watches. */
const WATCHES = [
  '=first',
  '=second',
  '=regcred',
  '=staged',
  '/namespaces?',
  '/nodes?',
  '/serviceaccounts?',
  '/nodedeliveries?',
  '/nodepullsecrets?',
  '/workloadpullsecrets?',
  '/sharedsecrets?',
];
/**
 * In seconds. The API server grants no less than ten minutes, so the proxy signs such tokens again.
 */
const SHORT_LIFE = 15;

const leads = ({ stderr }: Program) =>
  stderr.lastIndexOf('controllers started') > stderr.lastIndexOf('controllers stopped');

/** Two controllers and four agents, all behind a proxy that can be made to misbehave. */
export class Rig {
  readonly cluster: Cluster;
  readonly world: World;
  readonly proxy: FaultProxy;
  readonly controllers: Program[] = [];
  /** The controller process that each token belongs to, by the token's id. */
  readonly holders = new Map<string, number>();
  readonly #keyward: Installation;
  readonly #agents: Program[] = [];

  private constructor(keyward: Installation, proxy: FaultProxy) {
    [this.#keyward, this.cluster, this.proxy, this.world] = [
      keyward,
      keyward.cluster,
      proxy,
      new World(keyward),
    ];
  }

  static async start(): Promise<Rig> {
    const cluster = await Cluster.start({ controllerManager: true, durable: true });
    const rig = new Rig(await Installation.into(cluster), await FaultProxy.before(cluster));
    await rig.world.populate();
    for (const index of [0, 1]) await rig.#restartController(index);
    for (const index of rig.world.hosts.keys()) await rig.#restartAgent(index);
    await rig.world.noteUntouchable();
    // A rotation before the first delivery would be no reason to restart.
    await rig.world.converged();
    return rig;
  }

  get leader(): number {
    return Math.max(0, this.controllers.findIndex(leads));
  }

  /** Throws if any of its processes has ended although nobody ended it. */
  refuseCrash(): void {
    const crashed = [...this.controllers, ...this.#agents].find(({ running }) => !running);
    if (crashed) throw new Error(`a process crashed: ${crashed.stderr.slice(-2000)}`);
  }

  /**
   * The faults by name. Each does its harm, runs `meanwhile` during it, and leaves nothing broken
   * but what Keyward must mend.
   */
  faults(random: Random, meanwhile: () => Promise<void>): Record<string, () => Promise<unknown>> {
    const { proxy, cluster, world } = this;
    const answering = (status: number) => async () => {
      let requests = 0;
      proxy.rule = ({ url }) =>
        requests++ % 2 === 0 && (status !== 410 || url.includes('watch=true'))
          ? { status, retryAfter: status === 429 ? 1 : undefined }
          : undefined;
      proxy.dropConnections();
      await meanwhile().then(() => pause(1000));
      proxy.rule = () => undefined;
    };
    // The watch stays broken until every target is right, so Keyward must do without it.
    const breakingOne = (fault: Fault) => async () => {
      const part = random.pick(WATCHES);
      const chosen = (request: Seen) => isWatch(request) && request.url.includes(part);
      proxy.rule = (request) => (chosen(request) ? fault : undefined);
      proxy.resetWatches(chosen);
      await meanwhile();
      await this.world.converged();
      proxy.rule = () => undefined;
    };
    const then = (harm: () => unknown) => () => Promise.resolve(harm()).then(meanwhile);
    const dropping = (lasting: number) => async () => {
      await world.converged();
      const disconnecting = then(() => proxy.dropConnections());
      await world.shares.withoutGrantedNamespace(disconnecting, lasting);
    };
    return {
      'kill the leader': then(() => this.#restartController(this.leader)),
      'kill both controllers': then(() =>
        Promise.all([0, 1].map((index) => this.#restartController(index))),
      ),
      'kill an agent': then(() => this.#restartAgent(random.below(this.#agents.length))),
      'kill the API server': then(() => cluster.server.service.restart()),
      'kill etcd': then(() => cluster.plane.etcd.restart()),
      // Nothing else may come to the rescue, so this waits for Keyward to notice by itself.
      'hang watches': () => then(() => proxy.freezeWatches())().then(() => this.world.converged()),
      'reset one watch': breakingOne('drop'),
      'mute one watch': breakingOne('mute'),
      'outlast withdrawAfter': () => this.world.outlastWithdrawAfter(4).then(meanwhile),
      'outlast the issued tokens': () => this.#outlastTokens(meanwhile),
      'freeze the leader until it is deposed': async () => {
        await this.world.converged();
        await until('one of them leads', () => this.controllers.filter(leads).length === 1);
        const [frozen, other] = [this.controllers[this.leader], this.controllers[1 - this.leader]];
        const heard = other?.stderr.length;
        frozen?.signal('SIGSTOP');
        await meanwhile();
        await other?.until('it takes over', () =>
          other.stderr.slice(heard).includes('controllers started'),
        );
        frozen?.signal('SIGCONT');
        await meanwhile();
      },
      'drop connections': then(() => proxy.dropConnections()),
      'send GOAWAY': then(() => proxy.goAway()),
      'answer 410': answering(410),
      'answer 429': answering(429),
      'answer 500': answering(500),
      'revoke a grant': async () => {
        const grants = random.pick(this.world.grants);
        await this.#keyward.revoke(grants);
        proxy.dropConnections();
        await meanwhile().then(() => pause(1000));
        await applyAll(cluster.admin, JSON.stringify(grants));
      },
      'drop a namespace with its grant': dropping(0),
      // Longer than the two minutes after which a deleted object gives up.
      'leave a dropped namespace out of reach': dropping(150 * SECOND),
      'delete the source of a chain': async () => {
        await world.converged();
        await world.shares.withoutChainSource(() => world.converged());
        await meanwhile();
      },
      'kill the leader in mid-rollout': () => this.#killInMidRollout(random).then(meanwhile),
      'restore the objects': () => this.#restore().then(meanwhile),
      'expire the token': then(() => this.#restartController(this.leader, 'expiring')),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.proxy[Symbol.dispose]();
    this.world.waves[Symbol.dispose]();
    await this.cluster.stop();
  }

  /** What one value has proven must not count for the next, and a restart is made exactly once. */
  async #killInMidRollout(random: Random): Promise<void> {
    const { shares, waves } = this.world;
    await this.world.converged();
    await shares.rotation()();
    await waves.edit('good')();
    await waves.reachedFirstWave();
    // Before, during or after the restarts and the first soak.
    await pause(random.below(4 * SECOND));
    await this.#restartController(this.leader);
    await waves.edit('bad')();
    await this.world.converged();
    await waves.outlastSoaks();
  }

  /** It comes while a bad value is stopped, and must neither restart anything nor let another by. */
  async #restore(): Promise<void> {
    const { cluster, world } = this;
    await world.waves.edit('bad')();
    await world.converged();
    await Promise.all(this.controllers.map((controller) => controller.stop()));
    await restoreObjects(cluster);
    await world.waves.edit('bad')();
    for (const index of [0, 1]) await this.#restartController(index);
    await until('every object has been reported on', async () =>
      (await listObjects(cluster)).every(({ object }) => conditionOf(object.status)),
    );
    await world.converged();
    await world.waves.outlastSoaks();
    await world.converged();
  }

  /** Has short-lived tokens issued, and refuses to renew them until they have all expired. */
  async #outlastTokens(meanwhile: () => Promise<void>): Promise<void> {
    const { proxy, cluster, world } = this;
    const isTokenRequest = ({ url }: Seen) => /\/serviceaccounts\/[^/]+\/token/.test(url);
    const shorten = async (body: string) => {
      const reply = JSON.parse(body) as { status: string | { token: string } };
      if (typeof reply.status === 'string') return body;
      const exp = Math.floor(Date.now() / SECOND) + SHORT_LIFE;
      return JSON.stringify({
        ...reply,
        status: { token: await cluster.resign(reply.status.token, { exp }) },
      });
    };
    proxy.rewrite = (request) => (isTokenRequest(request) ? shorten : undefined);
    await world.reissueTokens();
    await world.converged();
    proxy.rule = (request) => (isTokenRequest(request) ? { status: 503 } : undefined);
    await Promise.all([meanwhile(), pause((SHORT_LIFE + 1) * SECOND)]);
    proxy.rewrite = proxy.rule = () => undefined;
  }

  /**
   * With `expiring`, its first token runs out in seconds, after its successor has been put in the
   * file as kubelet would.
   */
  async #restartController(index: number, expiring?: 'expiring'): Promise<void> {
    await this.controllers[index]?.stop(expiring ? 'SIGTERM' : 'SIGKILL');
    const token = await this.#keyward.token();
    // The server allows a minute's leeway.
    const first = expiring
      ? await this.cluster.resign(token, { exp: Math.floor(Date.now() / 1000) - 57 })
      : token;
    const env = this.cluster.podEnv(first, this.proxy.url);
    const program = this.cluster.spawn(
      ['controller', '--leader-elect', '--metrics-address=127.0.0.1:0'],
      { env },
    );
    this.controllers[index] = program;
    this.holders.set(`JTI=${String(unverifiedClaims(token)?.jti)}`, program.pid);
    if (!expiring) return;
    await program.until('it has used that token', () =>
      this.proxy.seen.some(({ authorization }) => authorization === `Bearer ${first}`),
    );
    writeFileSync(join(env.KEYWARD_SERVICE_ACCOUNT_DIR, 'token'), token);
    await program.until('it has moved on to the next', () =>
      this.proxy.seen.some(({ authorization }) => authorization === `Bearer ${token}`),
    );
  }

  async #restartAgent(index: number): Promise<void> {
    const host = this.world.hosts[index];
    await this.#agents[index]?.stop('SIGKILL');
    if (host) this.#agents[index] = this.#keyward.agent(host, [], this.proxy.url);
  }
}
