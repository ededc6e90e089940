import { setTimeout as delay } from 'node:timers/promises';
import { InputError } from './errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The longest delay that `setTimeout` honours; a longer one fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR };
export const DURATION = /^(0|([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$/;

/** Reads a duration as kubectl writes them (`90s`, `1h30m`) into milliseconds. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text))
    throw new InputError(`"${text}" is not a duration such as 90s, 5m or 1h30m`);
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)(ms|s|m|h)/g))
    total += Number(amount) * (UNITS[unit] ?? 0);
  // 1.1h is no whole number in floating point, and timers refuse a fraction.
  return Math.round(total);
}

/** A duration in its largest sensible unit, for people. */
export function formatDuration(ms: number): string {
  if (ms < 2 * MINUTE) return `${Math.round(ms / SECOND)}s`;
  if (ms < 2 * HOUR) return `${Math.round(ms / MINUTE)}m`;
  return ms < 2 * DAY ? `${Math.round(ms / HOUR)}h` : `${Math.round(ms / DAY)}d`;
}

/** RFC 3339 in whole seconds, as the API server stores times. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** The milliseconds that a `Retry-After` header asks for. It has seconds, or a date. */
export function parseRetryAfter(header: string | string[] | undefined): number | undefined {
  const text = String(header);
  const wait = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/**
 * How long after its issue a token is renewed: at 55 to 65% of its lifetime, by a random fraction
 * that keeps many tokens out of step.
 */
export const renewalDelay = (lifetime: number, chance: number) => lifetime * (0.55 + chance / 10);

export interface BackoffRange {
  first: number;
  longest: number;
}

/**
 * The wait after the nth failure in a row: doubling, and jittered so that clients do not return in
 * step.
 */
export function backoff(failures: number, { first, longest }: BackoffRange): number {
  return Math.min(longest, first * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
}

/** Sleeps, and returns early without an error when the signal fires. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.min(ms, LONGEST_TIMER), undefined, { signal }).catch(() => undefined);
}

/** Waits for all of these, but for no longer than `patience`. None may reject. */
export async function waitAtMost(patience: number, promises: Promise<unknown>[]): Promise<void> {
  const done = new AbortController();
  void Promise.all(promises).then(() => done.abort());
  await pause(patience, done.signal);
}
