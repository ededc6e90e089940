import { DOCKER_HUB } from './image.ts';

const LEGACY_HUB = 'index.docker.io';

/** A key as kubelet's keyring stores it: no scheme, no leading `/v1/` or `/v2/`, and no path of just `/`. */
function cleaned(key: string): { host: string; path: string } {
  const [, host = '', path = ''] = /^(?:https?:\/\/)?([^/]*)(.*)$/s.exec(key) ?? [];
  const rest = path.replace(/^\/v[12](?=\/)/, '');
  return { host, path: rest === '/' ? '' : rest };
}

/** Keys with the same result are spellings of one registry to kubelet. `registry-1.docker.io` is not Docker Hub to it. */
export function kubeletRegistry(key: string): string {
  const { host, path } = cleaned(key);
  return host === LEGACY_HUB && !path ? DOCKER_HUB : host + path.replace(/\/$/, '');
}
