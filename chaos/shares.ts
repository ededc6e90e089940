import { authJson, type Cluster } from '../sandbox/cluster.ts';
import { createDeployment } from '../sandbox/deployment-stand-in.ts';
import { applyAll, type Installation, loginsIn } from '../sandbox/installation.ts';
import { until } from '../sandbox/process.ts';
import { SHARED_SECRETS, WORKLOAD_PULL_SECRETS } from '../src/api/kinds.ts';
import { ANNOTATIONS } from '../src/api/names.ts';
import { accountUser, type Manifest, refOf } from '../src/base/resource.ts';
import { pause } from '../src/base/time.ts';
import { SECRETS, WORKLOADS } from '../src/kube/resources.ts';
import { mayDo } from '../src/kube/reviews.ts';
import { forgottenCopies } from './objects.ts';
import type { Random } from './random.ts';

const NAMESPACES = ['app-a', 'app-b'];
const LISTED = 'keyward-system/listed';
/** A share copies `infra/reg` home, and a pull Secret spreads that, to `infra` too if it could. */
const CHAIN = ['infra/reg', 'keyward-system/reg', 'app-a/reg'];

/** A share that restarts workloads, one that drops a namespace, and one that feeds a pull Secret. */
export class Shares {
  readonly #keyward: Installation;
  readonly #cluster: Cluster;
  readonly #newPassword: () => string;
  #password = '';
  /** Left out while the chain's source is deleted. */
  #chained: string | undefined;
  #listedGrants: Manifest[] = [];
  /** Since all was last in order: the rotations, and each workload's generation at that time. */
  #rotations = 0;
  readonly #generations = new Map<string, number>();

  constructor(keyward: Installation, newPassword: () => string) {
    [this.#keyward, this.#cluster, this.#newPassword] = [keyward, keyward.cluster, newPassword];
  }

  /** Returns the grants of each object. */
  async populate(): Promise<Manifest[][]> {
    const [keyward, cluster] = [this.#keyward, this.#cluster];
    for (const namespace of NAMESPACES) {
      await cluster.namespace(namespace);
      // It is never available, so Keyward does not mark it, and its generation counts its restarts.
      await createDeployment(cluster, `${namespace}/web`, 'app');
    }
    await this.rotation()();
    await this.#chainRotation()();
    await this.countAfresh();
    const spec = { source: refOf('infra/app'), namespaces: { names: NAMESPACES } };
    this.#listedGrants = await keyward.create(SHARED_SECRETS, LISTED, {
      ...spec,
      target: { name: 'listed' },
      maxWithdrawals: '100%',
    });
    return [
      await keyward.create(SHARED_SECRETS, 'keyward-system/app', {
        ...spec,
        restart: [{ kind: 'Deployment', name: 'web' }],
      }),
      await keyward.create(SHARED_SECRETS, 'keyward-system/home', {
        source: refOf('infra/reg'),
        withdrawAfter: '1s',
      }),
      await keyward.create(WORKLOAD_PULL_SECRETS, 'keyward-system/reg', {
        sources: [{ name: 'reg' }],
        namespaces: { names: ['app-a', 'infra'] },
        attachTo: [],
        withdrawAfter: '1s',
      }),
    ];
  }

  change(random: Random): () => Promise<unknown> {
    return random.below(3) > 0 ? this.rotation() : this.#chainRotation();
  }

  /** A new value for the workloads. It counts once, however often it is attempted. */
  rotation(): () => Promise<unknown> {
    const password = this.#newPassword();
    this.#password = password;
    this.#rotations++;
    return () => this.#cluster.secret('infra/app', { password });
  }

  async withoutChainSource(meanwhile: () => Promise<void>): Promise<void> {
    await this.#cluster.admin.delete(SECRETS, refOf('infra/reg'));
    this.#chained = undefined;
    await meanwhile();
    await this.#chainRotation()();
  }

  /**
   * Drops a namespace from the spec after its grant has gone, as a commit that is pruned does. The
   * grant comes back when the share has been refused for `lasting`.
   */
  async withoutGrantedNamespace(meanwhile: () => Promise<void>, lasting: number): Promise<void> {
    const { admin } = this.#cluster;
    const list = (names: string[]) =>
      admin.patch(SHARED_SECRETS, refOf(LISTED), { spec: { namespaces: { names } } });
    const grants = this.#listedGrants.filter(({ metadata }) => metadata.namespace === 'app-b');
    await this.#keyward.revoke(grants);
    const user = { username: accountUser('keyward-system', 'keyward-controller') };
    const write = { verb: 'patch', resource: 'secrets', ...refOf('app-b/listed') };
    await until('the grant has ended', async () => !(await mayDo(admin, user, write)));
    await list(['app-a']);
    await meanwhile();
    await until(
      'the share says that it cannot clear up',
      async () => (await this.#keyward.ready(SHARED_SECRETS, LISTED))?.reason === 'AccessDenied',
    );
    await pause(lasting);
    const [forgotten] = await forgottenCopies(this.#cluster);
    if (forgotten) throw new Error(`${forgotten} is in no inventory while its grant is gone`);

    await applyAll(admin, JSON.stringify(grants));
    await until('the copy is gone', async () => !(await this.#cluster.secretData('app-b/listed')));
    await list(NAMESPACES);
  }

  /** From now on, only later rotations are a reason to restart. */
  async countAfresh(): Promise<void> {
    this.#rotations = 0;
    for (const namespace of NAMESPACES)
      this.#generations.set(namespace, await this.#generationIn(namespace));
  }

  /** Everything that is not as it should be. */
  async faults(): Promise<string[]> {
    const cluster = this.#cluster;
    const faults: string[] = [];
    for (const namespace of NAMESPACES) {
      for (const name of ['app', 'listed']) {
        const copy = await cluster.admin.get(SECRETS, { namespace, name });
        if (copy?.data?.password !== btoa(this.#password))
          faults.push(`${namespace}/${name} lacks the latest value`);
        if (copy?.metadata.annotations?.[ANNOTATIONS.restart])
          faults.push(`${namespace}/${name} still owes a restart`);
      }
      const restarts =
        (await this.#generationIn(namespace)) - (this.#generations.get(namespace) ?? 0);
      // Rotations that come close together may share a restart.
      if (restarts > this.#rotations || restarts < Math.min(1, this.#rotations))
        faults.push(
          `${namespace}/web restarted ${restarts} times for ${this.#rotations} rotations`,
        );
    }
    for (const key of CHAIN) {
      const login = loginsIn((await cluster.secretData(key))?.['.dockerconfigjson'])?.chained;
      if (login !== this.#chained)
        faults.push(`the chain has ${login} in ${key}, not ${this.#chained}`);
    }
    return faults;
  }

  #chainRotation(): () => Promise<unknown> {
    const chained = `chained:${this.#newPassword()}`;
    this.#chained = chained;
    return () =>
      this.#cluster.secret('infra/reg', authJson({ chained }), 'kubernetes.io/dockerconfigjson');
  }

  async #generationIn(namespace: string): Promise<number> {
    const found = await this.#cluster.admin.get(WORKLOADS.Deployment, { namespace, name: 'web' });
    return found?.metadata.generation ?? 0;
  }
}
