import { expect, test } from 'vitest';
import cases from '../../test/fixtures/auth-cases.json' with { type: 'json' };
import { parseAuthFile } from './auth-file.ts';
import { parseImage } from './image.ts';
import { pickForContainers } from './match-containers.ts';

const fileOf = ({ auths, extra }) => parseAuthFile(Buffer.from(JSON.stringify({ auths, ...extra })), 'the case');

test.each(cases)('containers/image: $name', (item) => {
  const pick = pickForContainers(fileOf(item), parseImage(item.image), (helper) => helper === 'kwtest');
  const picked = { credential: pick.key, anonymous: null, helper: 'credHelper', error: 'error' }[pick.outcome];
  // Where skopeo chooses at random, Keyward takes the first in sorted order.
  expect(picked).toBe(item.containersImagePicks?.anyOf?.toSorted()[0] ?? item.containersImagePicks);
});
