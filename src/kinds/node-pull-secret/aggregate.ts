import pLimit from 'p-limit';
import { ownerOf } from '../../api/marks.ts';
import { aggregateKey } from '../../api/node-paths.ts';
import { parseSlot, slotOf } from '../../api/outputs.ts';
import { MIB } from '../../base/input.ts';
import { own } from '../../base/json.ts';
import { type Ref, refOf } from '../../base/resource.ts';
import { Sensitive } from '../../base/sensitive.ts';
import { encodeBase64 } from '../../base/text.ts';
import { type Problem, problemOf, secretSubject } from '../../controller/problem.ts';
import { type Plan, type Target, targetOf } from '../../delivery/change.ts';
import type { Cluster } from '../../delivery/cluster.ts';
import { contentOf } from '../../delivery/copies.ts';
import { type OwnSecret, ownSecrets } from '../../delivery/own-secrets.ts';
import { applySecret, planSecret } from '../../delivery/owned-secret.ts';
import type { Mirror } from '../../kube/mirror.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import type { Logins } from '../../sources/logins.ts';
import type { Retention } from '../../sources/retain.ts';
import { type Pool, whyWorse, whyWorseForOthers } from './pool.ts';
import type { NodePullSecret } from './schema.ts';

const MAX_KEY_LENGTH = 253;

type Data = Record<string, string>;

export const keyFor = (source: string) => aggregateKey(refOf(source) as Required<Ref>);

const sizeOf = (value = '') => Buffer.byteLength(value, 'base64');

/** What one Mounted pool has to write to the aggregate. */
export interface Mounts {
  /** The values that differ from those that are there. */
  values: Sensitive<Data>;
  /** The pool's content, in which a source that does not fit stays as it was. */
  content: Retention<Logins>;
  problems: Problem[];
}

/** A source that is already in place is never pushed out by one that grows or arrives. */
export function planMounts(content: Retention<Logins>, present: Data = {}): Mounts {
  const values: Data = {};
  const problems: Problem[] = [];
  let size = Object.values(present).reduce((sum, value) => sum + sizeOf(value), 0);
  const kept = content.kept.map((one) => {
    const before = own(present, keyFor(one.source));
    if (!one.content || (before && one.hold)) return one;
    const value = encodeBase64(one.content.text.reveal());
    const message = whyLeftOut(one.source, size + sizeOf(value) - sizeOf(before));
    if (message) {
      problems.push({ subject: `secret/${one.source}`, reason: 'SecretError', message });
      return { source: one.source, hold: true };
    }
    size += sizeOf(value) - sizeOf(before);
    if (value !== before) values[keyFor(one.source)] = value;
    return one;
  });
  return { values: new Sensitive(values), content: { ...content, kept }, problems };
}

function whyLeftOut(source: string, size: number): string | undefined {
  if (source.length > MAX_KEY_LENGTH)
    return `its key in the aggregate Secret, <namespace>_<name>, would be longer than ${MAX_KEY_LENGTH} characters`;
  return size > MIB ? 'it would take the aggregate Secret past 1 MiB' : undefined;
}

/** The one Secret that every agent mounts. Pools add to it, and the upkeep takes from it. */
export class Aggregate {
  readonly target: Target;
  readonly mirror: Mirror<Secret>;
  /** By pool: the sources that it keeps there. */
  readonly kept = new Map<string, string[]>();
  readonly #cluster: Cluster;
  readonly #oneAtATime = pLimit(1);
  #ownSecret: OwnSecret | undefined;

  constructor(cluster: Cluster) {
    const ref = { namespace: cluster.install.namespace, name: cluster.settings.aggregateName };
    this.#cluster = cluster;
    this.target = targetOf('Secret', ref);
    this.mirror = cluster.watches.subscribe(
      cluster.client,
      { resource: SECRETS, ...ref },
      () => undefined,
    );
  }

  get data(): Data {
    return this.mirror.get(this.target)?.data ?? {};
  }

  /** `pools` is every pool there is. */
  plan(
    { values, problems }: Mounts,
    pool: Pool,
    pools: NodePullSecret[],
  ): Plan<{ mounts: Sensitive<Data> }> {
    const [subject, existing] = [secretSubject(this.target), this.mirror.get(this.target)];
    if (this.mirror.error) {
      const { reason, message } = problemOf(subject, 'read it', this.mirror.error);
      const advice = `keyward manifests --aggregate-name ${this.target.name} grants that`;
      return { changes: [], problems: [{ subject, reason, message: `${message}; ${advice}` }] };
    }
    if (existing && !ownerOf(existing, 'aggregate'))
      return {
        changes: [],
        problems: [{ subject, reason: 'Conflict', message: "it exists and is not Keyward's" }],
      };
    const keys = Object.keys(values.reveal());
    const shares = pools.map(({ metadata, spec }) => ({
      pool: metadata.name,
      sources: spec.sources.map((ref) => slotOf(spec.delivery, ref)),
    }));
    const changes = (slot: string) => keys.includes(aggregateKey(parseSlot(slot)));
    const worse = whyWorse(pool.content) ?? whyWorseForOthers(pool, shares, changes);
    // The nodes' changes tell of the same content, so this one is no news of its own.
    const change = {
      target: this.target,
      effect: 'check',
      write: { mounts: values },
      replaces: keys.some((key) => own(this.data, key)) ? { worse } : undefined,
      action: 'write it',
    } as const;
    return {
      changes: keys.length > 0 ? [{ ...change, intent: contentOf(values.reveal()).digest }] : [],
      problems,
    };
  }

  /** Brings the Secret to what `edit` makes of its data. */
  update(edit: (data: Data) => Data): Promise<void> {
    return this.#oneAtATime(async () => {
      this.#ownSecret ??= await ownSecrets(this.#cluster);
      const wanted = this.#ownSecret(this.target.name, 'aggregate', new Sensitive(edit(this.data)));
      const change = planSecret(wanted, this.mirror.get(this.target));
      if (change && change !== 'foreign')
        await applySecret(this.#cluster.client, change, this.mirror);
    });
  }
}
