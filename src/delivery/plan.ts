import { type Planned, subjectOf } from './change.ts';
import type { Context } from './driver.ts';
import type { Observation, Pass, State } from './state.ts';

/** Takes a new observation into use. What was a target before it must be planned too. */
export function planEverything(state: State, observation: Observation): void {
  state.observation = observation;
  for (const [key, { target }] of state.targets) state.dirty.set(key, target);
  for (const target of observation.observed.targets()) state.dirty.set(subjectOf(target), target);
}

export const passOver = ({ state, cluster }: Context, observation: Observation): Pass => ({
  state,
  observation,
  now: cluster.now(),
  uptime: performance.now(),
});

/** Plans the targets that have changed or fallen due. The others cost nothing. */
export function plan({ state, observation: { observed, version }, now }: Pass): Planned[] {
  if (now >= state.nextDue) collectDue(state, now);
  const { dirty, targets } = state;
  state.dirty = new Map();
  return Array.from(dirty, ([key, target]) => ({
    key,
    target,
    plan: observed.plan(target, targets.get(key)?.inOrderAt === version),
  }));
}

function collectDue(state: State, now: number): void {
  state.nextDue = Infinity;
  for (const [key, due] of state.waiting) {
    const target = due <= now && state.targets.get(key)?.target;
    if (target) state.dirty.set(key, target);
    else state.nextDue = Math.min(state.nextDue, due);
  }
}
