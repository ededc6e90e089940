import { isObject, type JsonObject } from '../base/json.ts';
import type { Metadata } from '../base/resource.ts';
import { timestamp } from '../base/time.ts';
import { FIELD_MANAGER } from '../kube/client.ts';

/*
 * A copy is created by an apply, which lists each of its marks in `managedFields`. The API server
 * decodes, converts and stores that list again on every later write, and nothing reads it. So the
 * first rotation cuts it down to the data, whose date `keyward consumers` needs.
 */

/** Whether that list is still there. Another writer's entry must stay, so then nothing is cut. */
export function canTrimFields({ managedFields = [] }: Metadata): boolean {
  const entries = managedFields.filter(isObject);
  return (
    entries.every(({ manager }) => manager === FIELD_MANAGER) &&
    entries.some(({ operation }) => operation === 'Apply')
  );
}

/** The `managedFields` that go with a merge patch of all the data, such as `{ data: { … } }`. */
export function fieldsOfData(patch: Record<string, JsonObject | undefined>): object[] {
  const maps = Object.entries(patch).flatMap(([field, values = {}]) => {
    const keys = Object.keys(values).filter((key) => values[key] !== null);
    const owned = Object.fromEntries(keys.map((key) => [`f:${key}`, {}]));
    return keys.length > 0 ? [[`f:${field}`, owned] as const] : [];
  });
  return [
    {
      manager: FIELD_MANAGER,
      operation: 'Update',
      apiVersion: 'v1',
      // The server puts its own time here, unless the write only removes keys.
      time: timestamp(Date.now()),
      fieldsType: 'FieldsV1',
      fieldsV1: Object.fromEntries(maps),
    },
  ];
}
