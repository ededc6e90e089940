import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { apply } from './apply.ts';
import { namespaceTarget, subjectOf } from './change.ts';
import { contextFor } from './runner.ts';

const TARGETS = Array.from({ length: 100 }, (_, index) => namespaceTarget(`app-${index}`));

/** An object with a hundred targets, whose writes all wait for `answer`. */
function delivering(answer) {
  const object = { metadata: { namespace: 'home', name: 'x' }, spec: {} };
  const session = { signal: new AbortController().signal, wake: () => undefined };
  const delivery = { resource: { kind: 'Toy' }, driver: () => undefined };
  const context = contextFor({ log: { debug: () => undefined } }, delivery, session, object);
  const { state } = context;
  const lacking = new Set(TARGETS.map(subjectOf));
  const observation = { observed: { write: (key) => answer.then(() => void lacking.delete(key)) } };
  for (const target of TARGETS) state.targets.set(subjectOf(target), { target });

  function pass(targets) {
    state.observation = observation;
    const verdicts = targets.map((target) => {
      const key = subjectOf(target);
      return {
        key,
        allowed: lacking.has(key) && { target, effect: 'create', intent: 'x', write: key },
      };
    });
    state.dirty.clear();
    apply(context, verdicts);
  }
  return { context, lacking, pass };
}

test.for([0, 1, 2, 3, 4, 5, 6, 8, 12])(
  'no write is lost when a new observation is ready %i turns after a write has ended',
  async (turns) => {
    const answer = Promise.withResolvers();
    const { context, lacking, pass } = delivering(answer.promise);
    const { state, writes } = context;
    pass(TARGETS);
    state.observation = undefined;
    answer.resolve();
    for (let turn = 0; turn < turns; turn++) await answer.promise;
    pass(TARGETS);

    while (writes.busy || state.dirty.size > 0) {
      await setImmediate();
      pass([...state.dirty.values()]);
    }
    expect([...lacking]).toEqual([]);
  },
);
