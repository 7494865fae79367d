import { InvalidArgumentError } from 'commander';
import { formatDuration, parseDuration } from '../../util/duration.js';

/** A flag, with the type of its value. */
export interface Flag<Value> {
  /** As commander reads it: `-f, --file <path>`. */
  readonly spelling: string;
  /** Without one, the flag is hidden. */
  readonly help?: string;
  /** A second, hidden spelling. */
  readonly alias?: string;
  /** The heading that it has in the help. */
  readonly heading?: string;
  readonly choices?: readonly string[];
  /** The keys of the flags that cannot be given with it. */
  readonly conflicts?: string | string[];
  readonly mandatory?: boolean;
  /** It is left out of the journal and the lock, because it may hold a secret or only shapes the output. */
  readonly unrecorded?: boolean;
  parse?(this: void, text: string, before: Value | undefined): Value;
  /** The value as it would be typed, where `String` does not give that. */
  format?(this: void, value: Value): string;
}

/** Each key is its flag's long name in camel case. */
export type Flags = Readonly<Record<string, Flag<unknown>>>;

type ValueOf<Each> = Each extends Flag<infer Value> ? Value : never;
type MandatoryKeys<Set> = { [Key in keyof Set]: Set[Key] extends { mandatory: true } ? Key : never }[keyof Set];

/** What these flags are parsed into. Only a mandatory one is sure to be there. */
export type OptionsOf<Set> = { readonly [Key in keyof Set]?: ValueOf<Set[Key]> } & {
  readonly [Key in MandatoryKeys<Set>]: ValueOf<Set[Key]>;
};

/** Timers overflow at 24 days. */
const MAX_DURATION_MS = 20 * 86_400_000;

export function booleanFlag(spelling: string, help: string): Flag<boolean> {
  return { spelling, help };
}

export function stringFlag(spelling: string, help: string): Flag<string> {
  return { spelling, help };
}

export function choiceFlag<const Value extends string>(
  spelling: string,
  help: string,
  choices: readonly Value[],
): Flag<Value> {
  return { spelling, help, choices };
}

/** It may be given several times, and each value splits on commas. */
export function listFlag(spelling: string, help: string): Flag<readonly string[]> {
  const parse = (typed: string, before: readonly string[] = []): string[] =>
    [...before, ...typed.split(',').map((item) => item.trim())].filter(Boolean);
  return { spelling, help, parse };
}

/** It may be given several times, and a value may hold commas. */
export function repeatedFlag(spelling: string, help: string): Flag<readonly string[]> {
  return { spelling, help, parse: (typed, before = []) => [...before, typed] };
}

export function integerFlag(spelling: string, help: string, most: number): Flag<number> {
  const parse = (typed: string): number => {
    if (/^[1-9]\d*$/.test(typed) && Number(typed) <= most) return Number(typed);
    throw new InvalidArgumentError(`Give a number from 1 to ${most}.`);
  };
  return { spelling, help, parse };
}

/** Its value is in milliseconds. */
export function durationFlag(spelling: string, help: string, maxMs = MAX_DURATION_MS): Flag<number> {
  const parse = (typed: string): number => {
    const ms = parseDuration(typed);
    if (ms === undefined) throw new InvalidArgumentError('Give a duration with its unit, such as 30s or 5m.');
    if (ms === 0) throw new InvalidArgumentError('Give a duration above zero, or leave the flag out.');
    if (ms > maxMs) throw new InvalidArgumentError(`Give at most ${formatDuration(maxMs)}.`);
    return ms;
  };
  return { spelling, help, parse, format: (ms) => `${ms / 1000}s` };
}

export function mandatory<Value>(flag: Flag<Value>): Flag<Value> & { readonly mandatory: true } {
  return { ...flag, mandatory: true };
}

export function unrecorded<Value>(flag: Flag<Value>): Flag<Value> {
  return { ...flag, unrecorded: true };
}

export function underHeading<Set extends Flags>(heading: string, flags: Set): Set {
  return Object.fromEntries(Object.entries(flags).map(([key, flag]) => [key, { ...flag, heading }])) as Flags as Set;
}
