import { expect } from 'vitest';
import { encodeBase64 } from '../../src/base/text.ts';

/** Every password in the tests starts with this, so that one search finds any leak. */
export const MARK = 'pw-marked';

/** The mark as it appears inside base64, at each of the three alignments. */
const ENCODED = ['', 'x', 'xx'].map((pad) => encodeBase64(pad + MARK).slice(pad ? 4 : 0, -4));

export const login = (password, user = 'user') => `${user}:${MARK}-${password}`;

export function expectNoSecretIn(text) {
  for (const form of [MARK, ...ENCODED]) {
    const at = text.indexOf(form);
    expect(at < 0 ? '' : text.slice(Math.max(0, at - 200), at + 50)).toBe('');
  }
}

/** Rule 1: the controller names every Secret that it reads, and no agent asks for one at all. */
export function expectReadsByName(cluster) {
  const secrets = (user) => cluster.audit(user).filter(({ objectRef }) => objectRef?.resource === 'secrets');
  const reads = secrets(':keyward-controller').filter(({ verb }) => ['get', 'list', 'watch'].includes(verb));
  expect(reads.length).toBeGreaterThan(0);
  expect(reads.filter(({ objectRef }) => !objectRef.name)).toEqual([]);
  expect(secrets('-agent')).toEqual([]);
}

/** Rule 5: no password in any log, Event or Keyward object. */
export async function expectNoLeak(cluster) {
  const { resources } = await cluster.admin.requests.json({ path: '/apis/keyward.dev/v1alpha1' });
  const kinds = resources
    .filter(({ name }) => !name.includes('/'))
    .map(({ name }) => `/apis/keyward.dev/v1alpha1/${name}`);
  for (const path of ['/api/v1/events', '/api/v1/serviceaccounts', ...kinds])
    expectNoSecretIn(await cluster.admin.requests.text({ path }));
  for (const { stdout, stderr } of cluster.programs) expectNoSecretIn(stdout + stderr);
}

export async function eventsOf(cluster, name) {
  const { items } = await cluster.admin.requests.json({
    path: '/api/v1/events',
    query: { fieldSelector: `involvedObject.name=${name}` },
  });
  return items;
}

/** The address of a process that was started with `--metrics-address=127.0.0.1:0`. */
export async function metricsUrl(program) {
  return `http://127.0.0.1:${await program.until('it listens', () => /"metricsPort":(\d+)/.exec(program.stderr)?.[1])}`;
}
