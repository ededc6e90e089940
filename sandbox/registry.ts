import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { hashSync } from 'bcryptjs';
import { freePort, LOOPBACK } from './ports.ts';
import { output, type Result, run, scratchFolder } from './process.ts';
import { Service } from './service.ts';

/** A real Distribution registry, over plain HTTP on loopback. */
export class Registry {
  readonly host: string;
  readonly #service: Service;
  readonly #passwords: string;

  private constructor(host: string, tokenAuth: object | undefined) {
    const folder = scratchFolder();
    this.host = host;
    this.#passwords = join(folder, 'htpasswd');
    const config = {
      version: '0.1',
      log: { level: 'error', accesslog: { disabled: true } },
      storage: { filesystem: { rootdirectory: join(folder, 'data') }, delete: { enabled: true } },
      http: { addr: host },
      auth: tokenAuth ? { token: tokenAuth } : { htpasswd: { realm: 'sandbox', path: this.#passwords } },
    };
    writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
    this.#service = new Service('docker-registry', ['serve', join(folder, 'config.yml')], () =>
      fetch(`http://${host}/v2/`),
    );
  }

  /** With the passwords of some users, or with the settings of a token service. */
  static async start(auth: { users: Record<string, string> } | { token: object }): Promise<Registry> {
    const registry = new Registry(`${LOOPBACK}:${await freePort()}`, 'token' in auth ? auth.token : undefined);
    if ('users' in auth) registry.setUsers(auth.users);
    await registry.#service.start();
    return registry;
  }

  setUsers(users: Record<string, string>): void {
    writeFileSync(
      this.#passwords,
      Object.entries(users)
        .map(([user, password]) => `${user}:${hashSync(password, 4)}\n`)
        .join(''),
    );
  }

  /** Pushes a two-architecture image whose content depends on `seed`, and returns the digest of its index. */
  async push(name: string, authFile: string, seed = name): Promise<string> {
    const { layout, digest } = imageLayout(seed);
    const target = `docker://${this.host}/${name}`;
    await output(
      skopeo([
        'copy',
        '--all',
        '--preserve-digests',
        '--dest-tls-verify=false',
        `--authfile=${authFile}`,
        `oci:${layout}:image`,
        target,
      ]),
    );
    return digest;
  }

  pull(name: string, authFile: string): Promise<Result> {
    const source = `docker://${this.host}/${name}`;
    return skopeo([
      'copy',
      '--all',
      '--src-tls-verify=false',
      `--authfile=${authFile}`,
      source,
      `oci:${scratchFolder()}:image`,
    ]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#service.stop();
  }
}

function skopeo(args: string[]): Promise<Result> {
  return run('skopeo', ['--insecure-policy', ...args]);
}

function imageLayout(seed: string): { layout: string; digest: string } {
  const layout = scratchFolder();
  mkdirSync(join(layout, 'blobs/sha256'), { recursive: true });
  const sha256 = (content: Buffer) => createHash('sha256').update(content).digest('hex');
  const blob = (type: string, value: object) => {
    const content = Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
    writeFileSync(join(layout, 'blobs/sha256', sha256(content)), content);
    return {
      mediaType: `application/vnd.oci.image.${type}`,
      digest: `sha256:${sha256(content)}`,
      size: content.length,
    };
  };
  const document = (type: string, fields: object) =>
    blob(type, { schemaVersion: 2, mediaType: `application/vnd.oci.image.${type}`, ...fields });

  const emptyTar = Buffer.alloc(1024);
  const layers = [blob('layer.v1.tar+gzip', gzipSync(emptyTar))];
  const manifests = ['amd64', 'arm64'].map((architecture) => {
    const platform = { architecture, os: 'linux' };
    const config = blob('config.v1+json', {
      ...platform,
      config: { Labels: { seed } },
      rootfs: { type: 'layers', diff_ids: [`sha256:${sha256(emptyTar)}`] },
    });
    return { ...document('manifest.v1+json', { config, layers }), platform };
  });
  const index = document('index.v1+json', { manifests });
  const named = { ...index, annotations: { 'org.opencontainers.image.ref.name': 'image' } };
  writeFileSync(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [named] }));
  writeFileSync(join(layout, 'oci-layout'), '{"imageLayoutVersion":"1.0.0"}');
  return { layout, digest: index.digest };
}
