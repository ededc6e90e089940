import type { DataRef } from '../../../api/copies.ts';
import { ANNOTATIONS } from '../../../api/names.ts';
import { DAY } from '../../../base/time.ts';
import { type Change, targetOf } from '../../change.ts';
import type { CachedCopy, Content } from '../../copies.ts';
import { planSecret, type WantedSecret } from '../../owned-secret.ts';
import { compareContent, expiryOf } from '../../worse.ts';
import type { Rendered } from './format.ts';
import type { CopyPlan, Inputs, Write } from './inputs.ts';

// The changes that can be made to one copy. plan.ts chooses among them.

export const refOfCopy = ({ kind, metadata: { namespace = '', name } }: CachedCopy) => ({
  kind,
  namespace,
  name,
});

export function wantedCopy(ref: DataRef, rendered: Rendered, owner: string): WantedSecret {
  const { type, content, labels, annotations } = rendered;
  const data = content.data;
  return { ref, owner: { role: 'copy', name: owner }, type, data, labels, annotations };
}

export function writeOf(
  ref: DataRef,
  rendered: Rendered,
  existing: CachedCopy | undefined,
  owner: string,
): Change<Write> | undefined {
  const wanted = wantedCopy(ref, rendered, owner);
  // With a write of marks alone, the data would seem to be newer than it is.
  wanted.trimsFields = existing?.canTrimFields && existing.content !== rendered.content;
  // Writing a copy where it is wanted gives it its location, which shows that it is no clone.
  const write =
    planSecret(wanted, existing) ??
    (existing?.mayBeClone && ({ action: 'update', wanted, existing } as const));
  if (!write || write === 'foreign') return undefined;
  return {
    target: targetOf(ref.kind ?? 'Secret', ref),
    effect: existing ? 'update' : 'create',
    loses: write.action === 'replace',
    write,
    action: 'write the copy',
    intent: `${rendered.type} ${rendered.content.digest}`,
    size: rendered.content.size,
  };
}

export const unmark = (existing: CachedCopy): Change<Write> => ({
  target: targetOf(existing.kind, existing.metadata),
  effect: 'note',
  write: { action: 'unmark', existing },
  action: 'note that its workloads have been restarted',
  intent: `unmark ${existing.metadata.annotations?.[ANNOTATIONS.restart]}`,
});

export function replacing(
  change: Change<Write>,
  held: Content | undefined,
  wanted: Pick<Rendered, 'content' | 'worse'>,
  { copy, now }: Inputs,
): Pick<CopyPlan, 'change' | 'due'> {
  const isSecret = copy.kind !== 'ConfigMap';
  const { worse = wanted.worse, until } = compareContent(held, wanted.content, isSecret, now());
  return {
    change: { ...change, replaces: { worse, expires: held && expiryOf(held) } },
    due: until,
  };
}

/** A copy that is damaged while it waits for new content gets back what it had. */
export function restoring(existing: CachedCopy, content: Content, { owner }: Inputs) {
  const rendered = { type: existing.type, content, annotations: {} };
  const change = writeOf(refOfCopy(existing), rendered, existing, owner);
  return existing.content === content || change?.loses ? undefined : change;
}

/** A copy whose withdrawal is held gets new content only if the old would stop working. */
export function renewing(existing: CachedCopy, inputs: Inputs): Pick<CopyPlan, 'change' | 'due'> {
  const [held, rendered] = [existing.content, inputs.render(existing)];
  if (!held || typeof rendered === 'string' || rendered.content === held) return {};
  const due = inputs.expires ? 0 : expiryOf(held) - DAY;
  if (inputs.now() < due) return { due };
  const change = writeOf(refOfCopy(existing), rendered, existing, inputs.owner);
  return change && !change.loses ? replacing(change, held, rendered, inputs) : {};
}
