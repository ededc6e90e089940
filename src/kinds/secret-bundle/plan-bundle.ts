export interface BundleState {
  /** The bundle's own Secrets. */
  present: string[];
  missing: string[];
  /** Whether any of those present was written by Keyward. */
  marked: boolean;
  /** What is wrong with those present. */
  damage?: string;
  /** Of those present; it means something only when none is missing. */
  fingerprint?: string;
  /** The derived Secrets that exist. */
  derived: string[];
  /** The fingerprint on the SecretBundle, or failing that on a derived Secret. */
  recorded?: string;
  /** Whether a first generation was begun and not finished. */
  generating: boolean;
  regenerate?: string;
}

export type Verdict = { action: 'use' | 'generate' } | { action: 'lost'; message: string };

/**
 * The one decision that must never be wrong: `generate` only when nothing shows that a bundle has
 * ever been in use.
 */
export function planBundle(state: BundleState): Verdict {
  const { present, missing, marked, damage, fingerprint, derived, recorded, generating } = state;
  const released = recorded === undefined || state.regenerate === recorded;
  const lost = (what: string, left: string[]): Verdict => {
    const steps = [
      left.length > 0 && `delete ${left.join(', ')}`,
      !released && `set spec.regenerate to ${recorded}`,
    ].filter(Boolean);
    return {
      action: 'lost',
      message: `${what}. Restore it from a backup. To start over with new keys instead, ${steps.join(' and ')}`,
    };
  };

  if (damage) return lost(`the bundle is damaged (${damage})`, [...present, ...derived]);
  if (missing.length === 0) {
    if (released || fingerprint === recorded) return { action: 'use' };
    return {
      action: 'lost',
      message: `it holds another bundle than the one recorded. Restore that from a backup, or accept this one by setting spec.regenerate to ${recorded}`,
    };
  }
  // Part of a Kubeadm bundle may be a first generation cut short, or CAs that a user brought.
  // Otherwise it is what is left of one.
  const fresh = present.length === 0 || (recorded === undefined && (generating || !marked));
  if (released && fresh && derived.length === 0) return { action: 'generate' };
  return lost(`${missing.join(', ')} ${missing.length > 1 ? 'are' : 'is'} missing`, [
    ...present,
    ...derived,
  ]);
}
