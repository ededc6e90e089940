import { once } from 'node:events';
import {
  Agent,
  request as http1Request,
  type IncomingHttpHeaders,
  type IncomingMessage,
} from 'node:http';
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect as http2Connect,
  type IncomingHttpStatusHeader,
} from 'node:http2';
import { type Socket } from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { abortable, onAbort } from '../base/async.ts';
import { messageOf, toError } from '../base/errors.ts';
import { MIB } from '../base/input.ts';
import { dial } from '../base/proxy.ts';
import { SECOND } from '../base/time.ts';
import type { ClusterConfig } from './config.ts';
import { UnreachableError } from './errors.ts';
import { WatchTraffic } from './watch-traffic.ts';

const CONNECT_TIMEOUT = 10 * SECOND;
const PING_INTERVAL = 15 * SECOND;
const MAX_STREAMS = 100;

export interface Exchange {
  method: string;
  path: string;
  headers: Record<string, string | string[]>;
  body?: string;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

interface Connection {
  session: ClientHttp2Session;
  streams: number;
  onStreamClose: () => void;
}

/**
 * Carries requests over as few HTTP/2 connections as their number allows, or over HTTP/1.1 if that
 * is all there is.
 */
export class Transport {
  readonly config: ClusterConfig;
  readonly watches = new WatchTraffic();
  readonly #connections = new Set<Connection>();
  #connecting: Promise<void> | undefined;
  #http1: Agent | undefined;
  #closed = false;

  constructor(config: ClusterConfig) {
    this.config = config;
  }

  /**
   * Resolves when the reply's headers are in. The signal ends the exchange at any point, its body
   * included.
   */
  async open(exchange: Exchange, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#closed) throw new UnreachableError('the client has been closed');
      if (this.#http1) return await this.#openHttp1(this.#http1, exchange, signal);
      // A stream past the server's limit would wait with no error, behind watches that never end.
      const free = this.#connections.values().find(hasRoom);
      if (free) return await this.#openHttp2(free, exchange, signal);
      this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined));
      await abortable(this.#connecting, signal);
    }
  }

  /** Lets open streams finish and sends nothing more over these connections. */
  retire(): void {
    for (const { session } of this.#connections) session.close();
    this.#http1 = undefined;
  }

  /** For good: a connection made later, as for a repeated read, would keep the process alive. */
  close(): void {
    this.#closed = true;
    // The caller may be running inside the HTTP/2 parser, as what awaits a reply does. There Node
    // can cancel a stream, but to destroy a session frees memory that the parser still uses.
    for (const { session } of this.#connections) setImmediate(() => session.destroy());
    this.#http1?.destroy();
  }

  #openHttp2(
    connection: Connection,
    { method, path, headers, body }: Exchange,
    signal: AbortSignal,
  ): Promise<Reply> {
    // Node keeps the headers for as long as the stream, and a flat list takes a quarter of the memory.
    const fields = [':method', method, ':path', path];
    for (const [name, values] of Object.entries(headers))
      for (const value of [values].flat()) fields.push(name, value);
    const stream = connection.session.request(fields, { endStream: body === undefined });
    connection.streams++;
    // After the headers, a failure reaches the caller through the reply's stream.
    stream.on('error', ignore).on('close', connection.onStreamClose);
    if (body !== undefined) stream.end(body);
    return replyOn(stream, signal);
  }

  async #openHttp1(
    agent: Agent,
    { method, path, headers, body }: Exchange,
    signal: AbortSignal,
  ): Promise<Reply> {
    const { host } = this.config.server;
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const request = http1Request({
      agent,
      method,
      path,
      headers: { host, ...length, ...headers },
      signal,
    });
    // After the headers, a failure reaches the caller through the reply's stream.
    request.on('error', () => undefined).end(body);
    const [reply] = (await once(request, 'response')) as [IncomingMessage];
    return { status: reply.statusCode ?? 0, headers: reply.headers, body: reply };
  }

  async #connect(): Promise<void> {
    const socket = await this.#dial(['h2', 'http/1.1']);
    if (!(socket instanceof TLSSocket) || socket.alpnProtocol !== 'h2') {
      socket.destroy();
      this.#http1 = this.#http1Agent();
      return;
    }
    const session = http2Connect(this.config.server.origin, {
      createConnection: () => socket,
      settings: { initialWindowSize: MIB, enablePush: false },
      maxSessionMemory: 256,
    });
    // Each open stream reports the session's error to its own caller.
    session.on('error', () => undefined);
    try {
      await once(session, 'remoteSettings', { signal: AbortSignal.timeout(CONNECT_TIMEOUT) });
      if (this.#closed) return session.destroy();
      session.setLocalWindowSize(4 * MIB);
    } catch (error) {
      session.destroy();
      throw this.#unreachable(error);
    }
    const connection: Connection = {
      session,
      streams: 0,
      onStreamClose: () => connection.streams--,
    };
    this.#connections.add(connection);
    const timer = this.#keepAlive(connection);
    session.once('close', () => {
      clearInterval(timer);
      if (this.#connections.delete(connection)) this.watches.brokeAt = performance.now();
    });
  }

  /** Ends a connection that has stopped answering, and closes spare ones. */
  #keepAlive(connection: Connection): NodeJS.Timeout {
    const { session } = connection;
    let unanswered = false;
    return setInterval(() => {
      if (session.destroyed) return;
      if (unanswered)
        return session.destroy(new Error('the connection to the API server went silent'));
      if (session.closed) return;
      if (connection.streams === 0 && this.#connections.size > 1) {
        this.#connections.delete(connection);
        return session.close();
      }
      unanswered = true;
      session.ping(() => (unanswered = false));
    }, PING_INTERVAL).unref();
  }

  #http1Agent(): Agent {
    const agent = new Agent({ keepAlive: true, maxFreeSockets: 32 });
    agent.createConnection = (_options, done) => {
      this.#dial(['http/1.1']).then(
        (socket) => done?.(null, socket),
        (error: unknown) => done?.(toError(error), undefined as never),
      );
      return undefined;
    };
    return agent;
  }

  async #dial(protocols: string[]): Promise<Socket> {
    const { server, proxy, ca, insecure, serverName, credentials } = this.config;
    const { certificate } = await credentials.current();
    const tls = {
      host: serverName,
      ca,
      rejectUnauthorized: !insecure,
      ALPNProtocols: protocols,
      ...certificate?.reveal(),
    };
    try {
      return await dial(server, proxy, tls, AbortSignal.timeout(CONNECT_TIMEOUT));
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  #unreachable(cause: unknown): UnreachableError {
    return new UnreachableError(
      `cannot reach the API server at ${this.config.server.origin}: ${messageOf(cause)}`,
    );
  }
}

const ignore = () => undefined;

/**
 * Takes its listeners off again. A watch stays open for minutes, and through them it would keep all
 * of its request in memory.
 */
function replyOn(stream: ClientHttp2Stream, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const closed = () => reject(new Error('the connection closed before the API server answered'));
    stream.on('error', reject).on('close', closed);
    stream.once('response', (headers: IncomingHttpHeaders & IncomingHttpStatusHeader) => {
      stream.off('error', reject).off('close', closed);
      resolve({ status: headers[':status'] ?? 0, headers, body: stream });
    });
    onAbort(signal, () => cancelReply(stream));
  });
}

/** Ends a reply early. Inside the HTTP/2 parser, a plain `destroy` frees memory that is in use. */
export function cancelReply(body: Readable): void {
  if (!body.readableEnded) addAbortSignal(AbortSignal.abort(), body);
}

function hasRoom({ session, streams }: Connection): boolean {
  if (session.closed || session.destroyed) return false;
  return (
    streams < Math.min(MAX_STREAMS, session.remoteSettings.maxConcurrentStreams ?? MAX_STREAMS)
  );
}
