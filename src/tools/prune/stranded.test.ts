import { expect, test } from 'vitest';
import { kindNamed } from '../../kinds/described.ts';
import { strandedAmong } from './stranded.ts';

const INSTALL = { namespace: 'keyward-system', features: ['workloads'] };
const RECORD = JSON.stringify([{ name: 'reg', accounts: [], namespaces: ['in', 'out'] }]);
const NOW = { names: ['in'] };

test.each([
  ['a dropped namespace', {}, {}, ['out']],
  ['an object that the controller can clear up after', {}, { strandedPlacements: undefined }, []],
  ['a held object', {}, { held: [{ reason: 'WithdrawalHeld' }] }, []],
  ['a suspended object', { suspend: true }, {}, []],
  ['a spec that the controller has not seen', {}, { observedGeneration: 1 }, []],
  ["another install's object", {}, { controllerNamespace: 'other' }, []],
  [
    'a scoped install that has shrunk',
    { namespaces: { selector: {} } },
    { servedNamespaces: ['in'] },
    ['out'],
  ],
])('where prune looks, for %s', (_name, spec, status, expected) => {
  const annotations = { 'keyward.dev/placements': RECORD };
  const object = {
    metadata: { namespace: INSTALL.namespace, name: 'reg', generation: 2, annotations },
    spec: { attachTo: [], namespaces: NOW, ...spec },
    status: {
      observedGeneration: 2,
      controllerNamespace: INSTALL.namespace,
      strandedPlacements: 1,
      ...status,
    },
  };
  const found = strandedAmong({ served: [{ kind: kindNamed('wps'), object }] }, INSTALL);
  expect(found.flatMap(({ earlier }) => earlier.map(({ namespace }) => namespace))).toEqual(
    expected,
  );
});
