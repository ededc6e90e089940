import type { Readable } from 'node:stream';
import { toError } from '../base/errors.ts';
import { isObject, parseJson } from '../base/json.ts';
import type { KubeObject, Resource } from '../base/resource.ts';
import { backoff, pause, SECOND } from '../base/time.ts';
import { type Client, metadataAs, type Page, pathOf, type Selection, selectorsOf } from './client.ts';
import { ApiError, hasStatus } from './errors.ts';

// A grant that arrives late is noticed within the longest of these waits.
const RETRY = { first: 250, longest: 10 * SECOND };

/**
 * The server is asked to end each watch after this long, and one that outlives it is taken for dead. That catches a
 * stream that a proxy has frozen on a live connection, and has RBAC look at the watch again.
 */
const LIFETIME = { shortest: 35, longest: 50, grace: 5 };

export interface WatchSink<T> {
  /** Takes the pages of a fresh list and returns its version. */
  relist(pages: AsyncIterable<Page<T>>): Promise<string>;
  connected(): void;
  changed(object: T): void;
  deleted(object: T): void;
  failed(error: Error): void;
}

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: T & { code?: number };
}

/**
 * Lists, then watches from the list's version until the signal fires. Its whole state is that version: with one it
 * resumes, and without one it lists.
 */
export async function listAndWatch<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  selection: Selection,
  sink: WatchSink<T>,
  signal: AbortSignal,
): Promise<void> {
  let version: string | undefined;
  let failures = 0;

  const onEvent = ({ type, object }: WatchEvent<T>) => {
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, object);
    version = object.metadata.resourceVersion;
    if (type === 'DELETED') sink.deleted(object);
    else if (type !== 'BOOKMARK') sink.changed(object);
  };

  while (!signal.aborted) {
    let connectedAt = Infinity;
    try {
      version ??= await sink.relist(client.pages(resource, selection, signal));
      const timeoutSeconds = Math.round(LIFETIME.shortest + Math.random() * (LIFETIME.longest - LIFETIME.shortest));
      const request = {
        path: pathOf(resource, { namespace: selection.namespace }),
        query: {
          ...selectorsOf(selection),
          watch: true,
          resourceVersion: version,
          allowWatchBookmarks: true,
          timeoutSeconds,
        },
        accept: selection.metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
        timeout: (timeoutSeconds + LIFETIME.grace) * SECOND,
        signal,
      };
      await client.requests.stream(request, (body) => {
        connectedAt = performance.now();
        sink.connected();
        return readEvents(body, onEvent);
      });
    } catch (error) {
      if (signal.aborted) return;
      // 410 says that the version is too old. After any other refusal a list is the quickest way back to the truth.
      if (error instanceof ApiError) version = undefined;
      if (!hasStatus(error, 410)) sink.failed(toError(error));
    }
    // A watch that ends at once counts as a failure even without an error, or a broken gateway would be hammered.
    failures = performance.now() - connectedAt > SECOND ? 0 : failures + 1;
    if (failures > 0) await pause(backoff(failures, RETRY), signal);
  }
}

async function readEvents<T>(body: Readable, onEvent: (event: WatchEvent<T>) => void): Promise<void> {
  let partial = '';
  for await (const chunk of body.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    for (const line of lines.filter(Boolean)) {
      const event = parseJson(line);
      if (!isObject(event) || !isObject(event.object)) throw new Error('a watch sent something that is no event');
      onEvent(event as unknown as WatchEvent<T>);
    }
  }
}
