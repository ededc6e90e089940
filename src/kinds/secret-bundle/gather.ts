import { ownerOf } from '../../api/marks.ts';
import { damageIn, describeFindings } from './bundle.ts';
import { markOf } from './marks.ts';
import { bundleSecretNames, derivedSecretNames } from './names.ts';
import { planBundle } from './plan-bundle.ts';
import { PROFILES, type Secrets } from './profiles.ts';
import type { SecretBundle } from './schema.ts';

/** Reads what there is of a bundle, and has `planBundle` judge it. */
export function gather(object: SecretBundle, secrets: Secrets, now: number) {
  const names = bundleSecretNames(object);
  const own = names.flatMap((name) => secrets.get(name) ?? []);
  const derived = derivedSecretNames(object).flatMap((name) => secrets.get(name) ?? []);
  const bundle =
    own.length > 0 ? PROFILES[object.spec.profile].read(object, secrets, now) : undefined;
  const damage = bundle && describeFindings(damageIn(bundle).slice(0, 3));
  const whole = own.length === names.length && !damage;
  const state = {
    present: own.map(({ metadata }) => metadata.name),
    missing: names.filter((name) => !secrets.has(name)),
    marked: own.some((secret) => ownerOf(secret, 'bundle')),
    damage,
    fingerprint: bundle?.fingerprint,
    derived: derived.map(({ metadata }) => metadata.name),
    recorded:
      markOf(object, 'fingerprint') ??
      (whole
        ? undefined
        : [...derived, ...own].map((secret) => markOf(secret, 'fingerprint')).find(Boolean)),
    generating: markOf(object, 'generating') !== undefined,
    regenerate: object.spec.regenerate,
  };
  return { state, bundle, verdict: planBundle(state) };
}
