import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { connect as tlsConnect } from 'node:tls';
import { messageOf } from '../base/errors.ts';
import { MIB, readLimited } from '../base/input.ts';
import { connectTo, established, hostOf, type ProxySettings, proxyFor } from '../base/proxy.ts';
import type { Sensitive } from '../base/sensitive.ts';

const MAX_REPLY = 4 * MIB;
const MAX_REDIRECTS = 5;

export class RegistryError extends Error {
  readonly code = 'ERR_REGISTRY';
}

export interface Route {
  /** Whether this URL may use plain HTTP, or any certificate. */
  isInsecure(url: URL): boolean;
  proxies: ProxySettings;
  signal: AbortSignal;
}

export interface Call {
  method: 'GET' | 'HEAD' | 'POST';
  url: URL;
  accept?: string;
  authorization?: Sensitive<string>;
  form?: Sensitive<URLSearchParams>;
}

export interface Answer {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Follows redirects. Credentials go to the origin that they were meant for, and to no other. */
export async function call(first: Call, route: Route): Promise<Answer> {
  let next = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const answer = await send(next, route);
    const { location } = answer.headers;
    if (![301, 302, 303, 307, 308].includes(answer.status) || !location) return answer;
    const url = URL.parse(location, next.url);
    if (!url) throw new RegistryError(`${next.url.host} redirected to something that is no URL`);
    next = url.origin === next.url.origin ? { ...next, url } : { method: next.method, accept: next.accept, url };
  }
  throw new RegistryError(`${first.url.host} redirected more than ${MAX_REDIRECTS} times`);
}

async function send({ method, url, accept, authorization, form }: Call, route: Route): Promise<Answer> {
  const { proxies, signal } = route;
  const insecure = route.isInsecure(url);
  if (url.protocol !== 'https:' && !(insecure && url.protocol === 'http:')) {
    throw new RegistryError(`refusing ${url.protocol}//${url.host}: only HTTPS is used without --insecure-registry`);
  }
  const body = form?.reveal().toString();
  const headers = {
    host: url.host,
    'user-agent': 'keyward',
    ...(accept && { accept }),
    ...(authorization && { authorization: authorization.reveal() }),
    ...(body && { 'content-type': 'application/x-www-form-urlencoded', 'content-length': Buffer.byteLength(body) }),
  };
  try {
    let socket = await connectTo(url, proxyFor(url, proxies), signal);
    if (url.protocol === 'https:') {
      const host = hostOf(url);
      const secure = tlsConnect({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        rejectUnauthorized: !insecure,
      });
      socket = await established(secure, 'secureConnect', signal);
    }
    try {
      const outgoing = request({
        createConnection: () => socket,
        method,
        path: url.pathname + url.search,
        headers,
        signal,
      });
      outgoing.on('error', () => undefined).end(body);
      const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
      return { url, status: reply.statusCode ?? 0, headers: reply.headers, body: await readLimited(reply, MAX_REPLY) };
    } finally {
      socket.destroy();
    }
  } catch (error) {
    const cause = signal.aborted ? 'it did not answer in time' : messageOf(error);
    const plain = /wrong version number|packet length too long/.test(cause);
    throw new RegistryError(
      plain
        ? `${url.host} speaks plain HTTP; allow that with --insecure-registry ${url.host}`
        : `no reply from ${url.host}: ${cause}`,
    );
  }
}
