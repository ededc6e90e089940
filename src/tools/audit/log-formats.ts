import { isObject, type JsonObject, parseJson } from '../../base/json.ts';

/** Where batches keep their entries: an EventList, CloudWatch's two kinds, and Event Hubs. */
export const BATCH_KEYS = ['items', 'events', 'logEvents', 'records'];

/** Before each line of CloudWatch's export to S3, and of `aws logs tail`. */
const TIME_PREFIX = /^\d{4}-\d\d-\d\dT[^{]*/;

/** Formats that lack what a role is made from, by their first bytes, and what to use instead. */
const REFUSED: [RegExp, string][] = [
  [
    /"?protoPayload"?\s*:/,
    'a GKE export from Cloud Logging, whose entries have no request URL, so roles made from it could be too wide; it cannot be minimized',
  ],
  [
    /"(AKSAudit(Admin)?|RequestUri)"/,
    "an export of AKS's AKSAudit table, which is not read; export the kube-audit category to a storage account, an event hub or AzureDiagnostics",
  ],
  [
    /"field"\s*:\s*"@/,
    'the result of a CloudWatch Logs Insights query; export the EKS log with aws logs filter-log-events',
  ],
  [
    /AUDIT: id=/,
    'in the legacy text format; the API server writes JSON with --audit-log-format=json',
  ],
  [/^"?[@\w][^\n{]*[,;\t][^\n{]*\n/, 'a table such as CSV; export it as JSON'],
];

export const whyRefused = (head: string) => REFUSED.find(([pattern]) => pattern.test(head))?.[1];

export const parseEntry = (line: string): unknown =>
  parseJson(line.trim().replace(TIME_PREFIX, ''));

/** The audit events in an entry, with `undefined` for each part of it that holds none. */
export function eventsIn(entry: unknown): (JsonObject | undefined)[] {
  if (isEvent(entry)) return [entry];
  if (!isObject(entry)) return [undefined];
  const batch = BATCH_KEYS.map((key) => entry[key]).find((value) => Array.isArray(value));
  return batch ? batch.map(unwrapped) : [unwrapped(entry)];
}

/** EKS and AKS keep the API server's own line, as text within an entry of theirs. */
function unwrapped(entry: unknown): JsonObject | undefined {
  if (!isObject(entry)) return undefined;
  const azure = isObject(entry.properties) ? entry.properties.log : entry.log_s;
  const inner = entry.message ?? entry['@message'] ?? azure;
  return [entry, typeof inner === 'string' ? parseJson(inner) : inner].find(isEvent);
}

function isEvent(value: unknown): value is JsonObject {
  return isObject(value) && typeof value.verb === 'string' && isObject(value.user);
}
