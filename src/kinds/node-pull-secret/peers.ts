import type { KeyPair, Peer } from '../../node-link/sealing.ts';
import type { AuthFile } from '../../registry/auth-file.ts';

/** Digests a source for the key that one node has published. */
export type Digest = (source: string, file: AuthFile) => string;

/**
 * The key agreed with each node, and the digests made with it. Both are too dear to make for every
 * plan.
 */
export class Peers {
  #key: KeyPair | undefined;
  readonly #known = new Map<string, { peer: Peer; digests: WeakMap<AuthFile, string> }>();

  /** The controller's key, which is loaded later. */
  use(key: KeyPair): void {
    this.#key = key;
  }

  get publicKey(): string | undefined {
    return this.#key?.publicKey;
  }

  /** `undefined` without a usable public key. */
  get(node: string, publicKey: string | undefined): Peer | undefined {
    const known = this.#known.get(node)?.peer;
    if (!publicKey || known?.publicKey === publicKey) return publicKey ? known : undefined;
    const peer = this.#key?.peer(publicKey);
    if (peer) this.#known.set(node, { peer, digests: new WeakMap() });
    return peer;
  }

  digestFor(node: string, publicKey: string | undefined): Digest | undefined {
    const known = this.get(node, publicKey) && this.#known.get(node);
    if (!known) return undefined;
    return (subject, file) => {
      const digest = known.digests.get(file) ?? known.peer.digest(file.text, { node, subject });
      known.digests.set(file, digest);
      return digest;
    };
  }

  forget(node: string): void {
    this.#known.delete(node);
  }
}
