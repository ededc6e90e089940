import { own } from '../base/json.ts';
import type { LabelSelector } from './schema.ts';

/** A thousand objects may each ask about a thousand namespaces, so `matchLabels` makes no garbage. */
export function selects(
  { matchLabels, matchExpressions }: LabelSelector,
  labels: Record<string, string> | undefined,
): boolean {
  for (const key in matchLabels) if (own(labels, key) !== matchLabels[key]) return false;
  return !matchExpressions || meetsAll(matchExpressions, labels);
}

function meetsAll(
  expressions: NonNullable<LabelSelector['matchExpressions']>,
  labels: Record<string, string> | undefined,
): boolean {
  return expressions.every(({ key, operator, values = [] }) => {
    const value = own(labels, key);
    const holds = value !== undefined && (operator.endsWith('In') ? values.includes(value) : true);
    return operator === 'In' || operator === 'Exists' ? holds : !holds;
  });
}

export function selectorKeys({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] {
  return [...new Set([...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)])];
}
