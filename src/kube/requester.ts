import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import pRetry from 'p-retry';
import { abortable } from '../base/async.ts';
import { isObject, parseJson } from '../base/json.ts';
import { backoff, parseRetryAfter, pause, SECOND } from '../base/time.ts';
import type { Impersonation } from './config.ts';
import { ApiError, ConnectionError, DeadlineError, UnreachableError } from './errors.ts';
import { isOutage } from './refusals.ts';
import { cancelReply, type Exchange, type Reply, type Transport } from './transport.ts';
import type { WriteQueues } from './write-queues.ts';

const DEFAULT_TIMEOUT = 30 * SECOND;
const RETRY = { first: 100, longest: 5 * SECOND };
const MAX_RECONNECTS = 2;

export interface Request {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  contentType?: string;
  accept?: string;
  /** For the whole request, retries and body included. */
  timeout?: number;
  signal?: AbortSignal;
  /** Told of the `Warning` headers of a successful reply, with commas between them. */
  onWarnings?: (header: string) => void;
}

export type Around = (write: Request, send: (write: Request) => Promise<string>) => Promise<string>;

export interface RequestScope {
  impersonate?: Impersonation;
  /** Ends every request in flight and refuses new ones. */
  signal?: AbortSignal;
  /** Runs just before each write is sent, and throws to hold it back. */
  fence?: () => void;
  /** Stands around each write that has a JSON reply, and may delay, change or refuse it. */
  around?: Around;
  /**
   * How long a request is sent again during an outage. Only for callers whose writes are safe to
   * repeat.
   */
  patience?: number;
  /** Told of each 429, so that a caller with many requests in flight can ease off. */
  onThrottled?: (delay: number) => void;
  /** Where writes wait for their turn. */
  writes?: WriteQueues;
  /**
   * Lets the server's cache answer a list of one name in all namespaces, however old it is. Only
   * for a command that looks and changes nothing.
   */
  cachedLists?: boolean;
}

/**
 * Sends requests with credentials and a deadline, and repeats those that the server asks to have
 * repeated.
 */
export class Requester {
  readonly transport: Transport;
  readonly scope: RequestScope;

  constructor(transport: Transport, scope: RequestScope = {}) {
    this.transport = transport;
    this.scope = { impersonate: transport.config.impersonate, ...scope };
    if (scope.signal) setMaxListeners(0, scope.signal);
  }

  async json<T>(request: Request): Promise<T> {
    const around = (request.method ?? 'GET') === 'GET' ? undefined : this.scope.around;
    const send = (sent: Request) => this.text(sent);
    const value = parseJson(await (around ? around(request, send) : send(request)));
    if (!isObject(value))
      throw new ConnectionError(`the reply to ${request.path} was cut short or is not JSON`);
    return value as T;
  }

  text(request: Request): Promise<string> {
    const { patience = 0, signal } = this.scope;
    const send = () => this.stream(request, readAll);
    if (patience === 0) return send();
    const deadline = performance.now() + patience;
    return pRetry(send, {
      retries: Infinity,
      minTimeout: 0,
      async shouldRetry({ error, attemptNumber }) {
        const asked = (error instanceof ApiError && error.retryAfter) || 0;
        if (!isOutage(error) || signal?.aborted || performance.now() + asked >= deadline)
          return false;
        await pause(asked + backoff(attemptNumber, RETRY), signal);
        return true;
      },
    });
  }

  /** Hands the body of a successful reply to `consume`, within the request's deadline. */
  stream<T>(request: Request, consume: (body: Readable) => Promise<T>): Promise<T> {
    const { method = 'GET', timeout = DEFAULT_TIMEOUT } = request;
    const deadline = performance.now() + timeout;
    return this.#within(request, (signal) => {
      const exchange = async () => {
        const body = await this.#send(request, signal, deadline);
        try {
          const result = await consume(body);
          signal.throwIfAborted();
          return result;
        } finally {
          cancelReply(body);
        }
      };
      const { writes, impersonate } = this.scope;
      return writes && method !== 'GET'
        ? writes.run(impersonate?.user, signal, exchange)
        : exchange();
    });
  }

  /**
   * Returns the body of a successful reply, which the caller must end: the deadline and the signals
   * last only until then. A `Retry-After` is the caller's to obey too.
   */
  open(request: Request): Promise<Readable> {
    return this.#within(request, (signal) => this.#send(request, signal, 0));
  }

  async #within<T>(request: Request, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { timeout = DEFAULT_TIMEOUT } = request;
    const controller = new AbortController();
    const timer = setTimeout(() => {
      controller.abort(
        new DeadlineError(
          `the API server did not finish ${request.path} within ${timeout / SECOND}s`,
        ),
      );
    }, timeout);
    const cancel = () => controller.abort(new ConnectionError('the request was cancelled'));
    const outer = [request.signal, this.scope.signal];
    for (const signal of outer) {
      if (signal?.aborted) cancel();
      signal?.addEventListener('abort', cancel);
    }
    try {
      return await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted) throw controller.signal.reason;
      // Sockets and streams fail with plain errors. What the language itself throws is a bug, and
      // stays what it is.
      const broken =
        error instanceof Error && (error.constructor === Error || error.name === 'AbortError');
      throw broken ? new ConnectionError(error.message, { cause: error }) : error;
    } finally {
      clearTimeout(timer);
      for (const signal of outer) signal?.removeEventListener('abort', cancel);
    }
  }

  async #send(request: Request, signal: AbortSignal, deadline: number): Promise<Readable> {
    const { credentials } = this.transport.config;
    const exchange = this.#exchange(request);
    let refreshed = false;
    for (let attempt = 1; ; attempt++) {
      const { authorization, certificate } = await abortable(credentials.current(), signal);
      if (authorization) exchange.headers.authorization = authorization.reveal();
      if (exchange.method !== 'GET') this.scope.fence?.();

      let reply: Reply;
      try {
        reply = await this.transport.open(exchange, signal);
      } catch (error) {
        if (attempt > MAX_RECONNECTS || signal.aborted || !safeToRepeat(exchange, error))
          throw error;
        continue;
      }
      if (reply.status >= 200 && reply.status < 300) {
        request.onWarnings?.(reply.headers.warning ?? '');
        return reply.body;
      }

      const refusal = new ApiError(
        reply.status,
        parseJson(await readAll(reply.body)),
        parseRetryAfter(reply.headers['retry-after']),
      );
      refusal.message = withoutData(refusal.message, request.body);
      if (refusal.status === 401 && !refreshed) {
        refreshed = true;
        credentials.expire();
        if (certificate) this.transport.retire();
        continue;
      }
      const delay = retryDelay(refusal, attempt);
      if (refusal.status === 429 && exchange.method !== 'GET')
        this.scope.writes?.throttled(this.scope.impersonate?.user);
      if (delay === undefined || performance.now() + delay >= deadline) throw refusal;
      if (refusal.status === 429) this.scope.onThrottled?.(delay);
      await pause(delay, signal);
    }
  }

  #exchange({ method = 'GET', path, query, body, contentType, accept }: Request): Exchange {
    const headers: Exchange['headers'] = {
      accept: accept ?? 'application/json',
      'user-agent': 'keyward',
    };
    if (body) headers['content-type'] = contentType ?? 'application/json';
    const { impersonate } = this.scope;
    if (impersonate) headers['impersonate-user'] = impersonate.user;
    if (impersonate?.groups?.length) headers['impersonate-group'] = impersonate.groups;
    if (impersonate?.uid) headers['impersonate-uid'] = impersonate.uid;

    const parameters = Object.entries(query ?? {}).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    const prefix = this.transport.config.server.pathname.replace(/\/$/, '');
    const search = parameters.length > 0 ? `?${parameters.join('&')}` : '';
    const json = body && JSON.stringify(body);
    const text = json && contentType?.endsWith('+yaml') ? asYaml(json) : json;
    return { method, path: prefix + path + search, headers, body: text };
  }
}

function readAll(body: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on('data', (chunk: Buffer) => chunks.push(chunk));
    body.once('end', () => resolve(Buffer.concat(chunks).toString()));
    body.once('error', reject);
    const closedEarly = () =>
      body.readableEnded || reject(new Error('the connection closed in the middle of a reply'));
    if (body.destroyed) closedEarly();
    else body.once('close', closedEarly);
  });
}

/** A read may always be repeated; a write only when the server says that it never looked at it. */
function safeToRepeat({ method }: Exchange, error: unknown): boolean {
  if (error instanceof UnreachableError) return false;
  return (
    method === 'GET' || (error instanceof Error && /REFUSED_STREAM|GOAWAY/.test(error.message))
  );
}

function retryDelay({ status, retryAfter }: ApiError, attempt: number): number | undefined {
  if (status !== 429 && !(status >= 500 && retryAfter !== undefined)) return undefined;
  return (retryAfter ?? 0) + backoff(attempt, RETRY);
}

/** A refusal can quote the object that was sent: validation does, and so may a webhook. */
function withoutData(message: string, body: object | undefined): string {
  if (!isObject(body) || !isObject(body.data)) return message;
  let clean = message.replace(/Invalid value: "[{[].*/s, 'Invalid value: [redacted]');
  for (const value of Object.values(body.data)) {
    if (typeof value !== 'string' || value.length < 8) continue;
    const plain = Buffer.from(value, 'base64').toString();
    for (const form of [value, plain, JSON.stringify(plain).slice(1, -1)])
      clean = clean.replaceAll(form, '[redacted]');
  }
  return clean;
}

/**
 * The body of an apply is read as YAML, which refuses some of these characters and takes others for
 * line breaks. JSON may leave them raw.
 */
function asYaml(json: string): string {
  return json.replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
