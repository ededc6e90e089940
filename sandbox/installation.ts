import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { conditionOf } from '../src/api/condition.ts';
import {
  ACCOUNTS,
  DEFAULT_AGGREGATE,
  DEFAULT_NAMESPACE,
  GROUP,
  VERSION,
} from '../src/api/names.ts';
import { AUTH_FILE } from '../src/api/node-paths.ts';
import type { ReportedObject } from '../src/api/schema.ts';
import type { Condition } from '../src/api/status.ts';
import { codeOf } from '../src/base/errors.ts';
import { isObject, parseJson } from '../src/base/json.ts';
import { parseManifests } from '../src/base/manifest-files.ts';
import {
  type KubeObject,
  type Manifest,
  type Resource,
  refOf,
  resourceOf,
  typeMeta,
} from '../src/base/resource.ts';
import type { Client } from '../src/kube/client.ts';
import { NODES, SECRETS } from '../src/kube/resources.ts';
import { isInForce } from '../src/rbac/policy-probe.ts';
import { type Cluster, KEYWARD } from './cluster.ts';
import { fileWith, output, type Program, scratchFolder, until } from './process.ts';
import { warmCli } from './warm-cli.ts';

const keyward = warmCli(KEYWARD);

/**
 * Applies objects of the built-in kinds that Keyward prints. It is many times quicker than starting
 * kubectl.
 */
export async function applyAll(client: Client, yaml: string): Promise<Manifest[]> {
  const objects = manifestsIn(yaml);
  for (const object of objects) await client.apply(resourceOf(object), object);
  return objects;
}

export const manifestsIn = (yaml: string) =>
  parseManifests(yaml, 'the output').map(({ object }) => object as Manifest);

/** A node's files, which outlive the agents that run on it. They are in memory, as /run is. */
export class Host {
  readonly name: string;
  readonly root = scratchFolder('/dev/shm');
  readonly stateDir = join(this.root, 'var/lib/keyward');
  readonly mountDir = join(this.root, 'mount');
  readonly authFile = join(this.root, AUTH_FILE);
  readonly token: string;

  constructor(name: string, token: string) {
    this.name = name;
    this.token = token;
  }

  /**
   * The logins in the auth file as `user:password` by registry; `undefined` when there is no file.
   */
  logins(): Record<string, string> | undefined {
    try {
      return loginsIn(readFileSync(this.authFile, 'utf8'));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
  }
}

/** Throws for what is no auth file, which must pass neither for a missing nor for an empty one. */
export function loginsIn(text: string | undefined): Record<string, string> | undefined {
  if (text === undefined) return undefined;
  const file = parseJson(text);
  const entries = isObject(file) && (Object.keys(file).length === 0 ? {} : file.auths);
  if (!isObject(entries)) throw new Error(`these ${text.length} characters are no auth file`);
  const auths = entries as Record<string, { auth?: string }>;
  return Object.fromEntries(
    Object.entries(auths).map(([key, { auth = '' }]) => [
      key,
      Buffer.from(auth, 'base64').toString(),
    ]),
  );
}

/**
 * Keyward in a cluster. Its processes run under exactly the RBAC that `manifests` and `rbac` print.
 */
export class Installation {
  readonly cluster: Cluster;
  /** The INSTALL flags. */
  readonly flags: string[];
  readonly namespace: string;
  manifests: Manifest[] = [];

  constructor(cluster: Cluster, flags: string[] = []) {
    this.cluster = cluster;
    this.flags = flags;
    this.namespace =
      flags.find((flag) => flag.startsWith('--namespace='))?.split('=')[1] ?? DEFAULT_NAMESPACE;
  }

  static async into(
    cluster: Cluster,
    flags: string[] = [],
    manifestFlags: string[] = [],
  ): Promise<Installation> {
    const installation = new Installation(cluster, flags);
    await installation.apply(manifestFlags);
    return installation;
  }

  /** Installs, and returns once the kinds are served and the policies are in force. */
  async apply(manifestFlags: string[] = []): Promise<void> {
    const { admin } = this.cluster;
    this.manifests = await applyAll(
      admin,
      await output(keyward(['manifests', ...this.flags, ...manifestFlags])),
    );
    for (const { kind, metadata } of this.manifests) {
      const path = `/apis/${GROUP}/${VERSION}/${metadata.name.split('.')[0]}`;
      if (kind === 'CustomResourceDefinition')
        await until(`${metadata.name} is served`, () => admin.requests.text({ path }));
    }
    const policy = `secrets.${this.namespace}.keyward.dev`;
    if (!this.manifests.some(({ metadata }) => metadata.name === policy)) return;
    const user = `system:serviceaccount:${this.namespace}:${ACCOUNTS.controller}`;
    const prober = admin.with({ impersonate: { user, groups: ['system:masters'] } });
    const probe = (annotations: Record<string, string>) =>
      prober.create(
        SECRETS,
        { metadata: { namespace: this.namespace, name: 'probe', annotations } },
        { dryRun: true },
      );
    await until('the policies are in force', () => isInForce(policy, probe));
  }

  /** Applies what `keyward rbac` prints for an object. */
  async grant(object: object, flags: string[] = []): Promise<Manifest[]> {
    const yaml = await output(
      keyward(['rbac', '-f', fileWith(JSON.stringify(object)), ...this.flags, ...flags]),
    );
    return await applyAll(this.cluster.admin, yaml);
  }

  async revoke(grants: Manifest[]): Promise<void> {
    for (const object of grants)
      await this.cluster.admin.delete(resourceOf(object), object.metadata);
  }

  /** Applies the object `namespace/name` with no grants. */
  async declare(resource: Resource, key: string, spec: object): Promise<KubeObject> {
    const object = { ...typeMeta(resource), metadata: refOf(key), spec };
    await this.cluster.admin.apply(resource, object);
    return object;
  }

  /** Applies the object after its grants, and returns those. */
  async create(
    resource: Resource,
    key: string,
    spec: object,
    rbacFlags: string[] = [],
  ): Promise<Manifest[]> {
    const grants = await this.grant(
      { ...typeMeta(resource), metadata: refOf(key), spec },
      rbacFlags,
    );
    await this.declare(resource, key, spec);
    return grants;
  }

  /** The Ready condition, if it describes the object's present spec. */
  async ready(resource: Resource, key: string): Promise<Condition | undefined> {
    const object = (await this.cluster.admin.get(resource, refOf(key))) as
      | ReportedObject
      | undefined;
    return object?.status?.observedGeneration === object?.metadata.generation
      ? conditionOf(object?.status)
      : undefined;
  }

  /** `keyward wait`, which must succeed. */
  async wait(resource: Resource, key: string, timeout = '60s'): Promise<void> {
    const { namespace, name } = refOf(key);
    await output(
      this.cluster.keyward([
        'wait',
        `${resource.kind}/${name}`,
        `--timeout=${timeout}`,
        ...(namespace ? ['-n', namespace] : []),
      ]),
    );
  }

  token(account: string = ACCOUNTS.controller): Promise<string> {
    return this.cluster.token({ namespace: this.namespace, name: account });
  }

  /** `server` is for putting a proxy in between. */
  async controller(args: string[] = [], server?: string, env = {}): Promise<Program> {
    return this.cluster.spawn(['controller', ...this.flags, ...args], {
      env: { ...this.cluster.podEnv(await this.token(), server), ...env },
    });
  }

  /** Registers a Node with an agent pod on it. */
  async host(name: string, labels: Record<string, string> = {}): Promise<Host> {
    await this.cluster.admin.apply(NODES, { metadata: { name, labels } });
    const volumes = [
      { name: 'pull-secrets', secret: { secretName: DEFAULT_AGGREGATE, optional: true } },
    ];
    return new Host(
      name,
      await this.cluster.podToken(
        { namespace: this.namespace, name: ACCOUNTS.agent },
        name,
        volumes,
      ),
    );
  }

  agent(
    { name, root, stateDir, mountDir, token }: Host,
    args: string[] = [],
    server?: string,
  ): Program {
    const places = [`--host-root=${root}`, `--state-dir=${stateDir}`, `--mount-dir=${mountDir}`];
    return this.cluster.spawn(['agent', `--node-name=${name}`, ...places, ...args], {
      env: this.cluster.podEnv(token, server),
    });
  }
}
