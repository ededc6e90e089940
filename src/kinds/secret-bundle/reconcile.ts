import pLimit from 'p-limit';
import { SECRET_BUNDLES } from '../../api/kinds.ts';
import { messageOf } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { HOUR, SECOND } from '../../base/time.ts';
import type { Reconcile, Session } from '../../controller/controller.ts';
import { type Problem, problemOf, secretSubject } from '../../controller/problem.ts';
import type { Runtime } from '../../controller/runtime.ts';
import type { Outcome } from '../../controller/status.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { SECRETS, type Secret } from '../../kube/resources.ts';
import { sourcesDigest } from '../../sources/source.ts';
import { clientFor } from '../../sources/tenant.ts';
import { type Bundle, describeFindings } from './bundle.ts';
import { whyInvalid } from './custom.ts';
import { gather } from './gather.ts';
import { createOnce, MARKS, markOf } from './marks.ts';
import { allSecretNames, bundleSecretNames, clusterNameOf, derivedSecretNames } from './names.ts';
import { ownerProblem } from './owner.ts';
import { PROFILES, type Secrets } from './profiles.ts';
import { keepDerived, ownerChanges, renewTalosconfig, syncOwner } from './reconcile-derived.ts';
import { addItems, itemSizes, unfinishedRotation } from './reconcile-items.ts';
import type { PublicKeyInfo, SecretBundle } from './schema.ts';

const RETRY = 5 * SECOND;

const mayPass = ({ reason }: Problem) => reason === 'AccessDenied' || reason === 'RequestFailed';

type BundleOutcome = Outcome<SecretBundle['status']>;

interface Observed {
  client: Client;
  secrets: Secrets;
  /** By name, the Secrets that could not be read. */
  failures: Map<string, Problem>;
}

export function bundleReconciler(
  runtime: Runtime,
  session: Session<SecretBundle>,
): Reconcile<SecretBundle> {
  const { now } = runtime;

  /**
   * Watches only wake the pass. What it decides on is read afresh, since a stale "not there" could
   * cost a cluster.
   */
  async function observe(object: SecretBundle): Promise<Observed> {
    const client = clientFor(runtime, object);
    const observed: Observed = { client, secrets: new Map(), failures: new Map() };
    await pLimit(8).map(allSecretNames(object), async (name) => {
      const ref = { namespace: object.metadata.namespace, name };
      const spec = { resource: SECRETS, ...ref, metadataOnly: true };
      session.watches.use(client, spec, () => session.wake());
      try {
        const secret = await client.get(SECRETS, ref);
        if (secret) observed.secrets.set(name, secret);
      } catch (error) {
        observed.failures.set(name, problemOf(secretSubject(ref), 'read it', error));
      }
    });
    session.watches.sweep();
    return observed;
  }

  /**
   * The object, if nobody has changed its spec or its marks since this pass read it. Otherwise
   * another pass is due.
   */
  async function unchanged(object: SecretBundle): Promise<SecretBundle | undefined> {
    const live = await runtime.client.get(SECRET_BUNDLES, object.metadata);
    const state = (one: SecretBundle) =>
      [
        one.metadata.uid,
        one.metadata.generation,
        one.metadata.deletionTimestamp,
        markOf(one, 'fingerprint'),
        markOf(one, 'generating'),
      ].join();
    return live && state(live) === state(object) ? live : undefined;
  }

  async function mark(
    object: SecretBundle,
    marks: Partial<Record<keyof typeof MARKS, string | undefined>>,
  ): Promise<SecretBundle> {
    const changes = (Object.entries(marks) as [keyof typeof MARKS, string | undefined][]).filter(
      ([name, value]) => markOf(object, name) !== value,
    );
    if (changes.length === 0) return object;
    const annotations = Object.fromEntries(
      changes.map(([name, value]) => [MARKS[name], value ?? null]),
    );
    return await session.patch({
      metadata: { resourceVersion: object.metadata.resourceVersion, annotations },
    });
  }

  /** Returns the object as it is once the Secrets exist, whoever created them. */
  async function generate(
    seen: SecretBundle,
    { client, secrets }: Observed,
  ): Promise<SecretBundle | undefined> {
    const drafts = await PROFILES[seen.spec.profile].generate(seen, secrets, now());
    // Making keys takes a while, in which another controller may have finished and the bundle even
    // been lost.
    const live = await unchanged(seen);
    if (!live) return undefined;
    const object = await mark(live, {
      generating: 'true',
      fingerprint: undefined,
      generated: undefined,
      external: undefined,
    });
    for (const draft of drafts) secrets.set(draft.name, await createOnce(client, object, draft));
    void runtime.events.emit(SECRET_BUNDLES, object, {
      type: 'Normal',
      reason: 'Generated',
      message: `created ${drafts.map(({ name }) => name).join(', ')}`,
    });
    return object;
  }

  async function use(
    seen: SecretBundle,
    observed: Observed,
    first: Bundle,
  ): Promise<BundleOutcome> {
    const { client, secrets, failures } = observed;
    const custom = seen.spec.profile === 'Custom' ? secrets.get(seen.metadata.name) : undefined;
    const grown = custom && (await addItems(client, seen, custom, now()));
    if (grown) secrets.set(seen.metadata.name, grown);
    const bundle = grown === custom ? first : PROFILES.Custom.read(seen, secrets, now());
    const external = bundle.keys.filter((key) => key.external).map(({ name }) => name);
    // Before anything is derived, and so before Ready: from here on a missing bundle is a lost one.
    const object = await mark(seen, {
      fingerprint: bundle.fingerprint,
      generating: undefined,
      generated: grown && (markOf(grown, 'generated') ?? itemSizes(seen, grown)),
      external: external.join(',') || undefined,
    });

    const pass = { client, object, bundle, secrets, unknown: new Set(failures.keys()), now: now() };
    const { problems, collected } = await keepDerived(pass);
    const keys = [...bundle.keys, (await renewTalosconfig(pass)) ?? []].flat();
    const owners = await syncOwners(object, observed);
    const expired =
      bundle.findings.length > 0
        ? { reason: 'Expired', message: describeFindings(bundle.findings) }
        : undefined;
    const failed = [...failures.values(), ...problems];
    const versions = bundleSecretNames(object).map((name) => ({
      ref: { namespace: object.metadata.namespace, name },
      version: secrets.get(name)?.metadata.resourceVersion,
    }));
    session.wake(owners.warning || [...failed, ...owners.problems].some(mayPass) ? RETRY : HOUR);
    const rotating = unfinishedRotation(grown);
    // Until a rotation is finished, a derived Secret that still has the old value is no conflict.
    const lasting = [...failed, ...owners.problems].filter(
      ({ reason }) => !rotating || reason !== 'Conflict',
    );
    return {
      problems: rotating ? [...lasting, rotating] : lasting,
      summary: `${count(secrets.size, 'Secret')} in place`,
      warning: expired ?? owners.warning,
      lagging: failed.length,
      expiries: expiriesOf(keys),
      status: {
        fingerprint: bundle.fingerprint,
        derivedSecrets: derivedSecretNames(object).length - failed.length - collected.length,
        keys,
        collected: collected.length > 0 ? collected : undefined,
        observedSources: sourcesDigest(versions),
      },
    };
  }

  return async (seen) => {
    if (seen.metadata.deletionTimestamp) return undefined;
    if (seen.spec.suspend)
      return {
        problems: [],
        summary: '',
        expiries: expiriesOf(seen.status?.keys),
        status: seen.status,
      };
    const stopped = (
      problems: Problem[],
      fingerprint = markOf(seen, 'fingerprint'),
    ): BundleOutcome => ({
      problems,
      summary: '',
      lagging: problems.length,
      status: { fingerprint, collected: seen.status?.collected },
    });
    const invalid =
      clusterNameOf(seen).length > 63
        ? 'the name is too long for a label; set spec.clusterName'
        : whyInvalid(seen.spec.items ?? []);
    if (invalid) return stopped([{ subject: 'spec', reason: 'InvalidSpec', message: invalid }]);

    const observed = await observe(seen);
    const names = bundleSecretNames(seen);
    // With any Secret unknown, a bundle that is whole may be used, but none may be judged lost or
    // be generated.
    if (observed.failures.size > 0 && !names.every((name) => observed.secrets.has(name))) {
      session.wake(RETRY);
      // Certificates go on expiring while they cannot be read.
      const [outcome, keys] = [stopped([...observed.failures.values()]), seen.status?.keys];
      return { ...outcome, expiries: expiriesOf(keys), status: { ...outcome.status, keys } };
    }

    let object: SecretBundle | undefined = seen;
    let { state, bundle, verdict } = gather(seen, observed.secrets, now());
    if (verdict.action === 'generate') {
      const problem = await ownerProblem(observed.client, seen, seen.spec.ownerRef);
      if (problem) {
        session.wake(mayPass(problem) ? RETRY : HOUR);
        return stopped([problem]);
      }
      object = await generate(seen, observed);
      if (!object) return undefined;
      ({ state, bundle, verdict } = gather(object, observed.secrets, now()));
    }
    if (verdict.action !== 'lost') return bundle && (await use(object, observed, bundle));

    const live = await unchanged(object);
    if (!live) return undefined;
    // A SecretBundle that was made again learns the fingerprint from what is left, and keeps it
    // when that is cleared.
    if (state.recorded) await mark(live, { fingerprint: state.recorded });
    const subject = secretSubject({ ...seen.metadata, name: state.missing[0] ?? names[0] ?? '' });
    return stopped([{ subject, reason: 'BundleLost', message: verdict.message }], state.recorded);
  };
}

const expiriesOf = (keys: PublicKeyInfo[] = []): BundleOutcome['expiries'] =>
  keys.flatMap(({ name: item, fingerprint, expires }) =>
    expires ? { what: 'certificate' as const, item, fingerprint, at: Date.parse(expires) } : [],
  );

/**
 * Where OwnerReferencesPermissionEnforcement is on, changing an owner takes the right to delete,
 * which is never granted.
 */
async function syncOwners(
  object: SecretBundle,
  { client, secrets }: Observed,
): Promise<Pick<BundleOutcome, 'problems' | 'warning'>> {
  const problems = new Map<string, Problem>();
  const refused = ({ metadata }: Secret, why: string) => ({
    problems: [...problems.values()],
    warning: {
      reason: 'OwnerUnchanged',
      message: `the owner of ${metadata.name} could not be changed to follow the spec: ${why}`,
    },
  });
  for (const { secret, wanted } of ownerChanges(object, secrets)) {
    const problem = await ownerProblem(client, object, wanted);
    if (problem?.reason === 'AccessDenied')
      return refused(secret, `${problem.message}; apply what keyward rbac prints for this object`);
    try {
      if (problem) problems.set(problem.subject, problem);
      else await syncOwner(client, secret, wanted);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return refused(secret, messageOf(error));
    }
  }
  return { problems: [...problems.values()] };
}
