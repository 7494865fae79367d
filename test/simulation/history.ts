import fc from 'fast-check';
import type { Mishap } from './run.js';
import { HOSTS } from './site.js';

export type Edit = 'list as master' | 'list as node' | 'list as spare' | 'unlist' | 'change password';
export type Accident = 'off' | 'on' | 'reinstall' | 'reimage' | 'cut' | 'hide' | 'heal' | 'delete Node';

export type Event =
  | { do: Edit | Accident; host: number }
  | { do: 'doom next job'; host: number; after: number }
  | { do: 'wait' }
  // The command `advice` is the first one that the last plan suggested.
  | { do: 'muster'; command: string; mishap?: Mishap };

export interface History {
  /** The first Clusterfile: hosts are numbered from 1, masters first. */
  masters: number;
  workers: number;
  spares?: number;
  version?: string;
  failover?: { powerOffCommand: '' | 'true' | 'false' };
  events: Event[];
  /** Whether the hosts that are off at the end come back, or are given up. */
  deadReturn?: boolean;
}

export const muster = (command: string, mishap?: Mishap): Event => ({
  do: 'muster',
  command,
  ...(mishap && { mishap }),
});

const weighted = <Value>(...choices: [number, fc.Arbitrary<Value>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
// Without this, most numbers would be drawn from the two ends of their range.
const upTo = (max: number, min = 1) => fc.noBias(fc.integer({ min, max }));
const record = <Shape>(shape) => fc.record<Shape>(shape, { noNullPrototype: true });

// The low numbers are the masters, and the hosts that are in the cluster from the start.
const host = fc.oneof(upTo(4), upTo(HOSTS));
const at = fc.oneof(upTo(60), upTo(160));
const mishap = weighted<Mishap | undefined>(
  [4, fc.constant(undefined)],
  [4, record({ what: fc.constantFrom('crash', 'crash', 'lost-reply'), at })],
  [1, record({ what: fc.constantFrom('off', 'off', 'reimage'), at, host })],
);

const onHost = (...kinds: (Edit | Accident)[]) => record<Event>({ do: fc.constantFrom(...kinds), host });
const run = (...commands: string[]) =>
  fc
    .tuple(fc.constantFrom(...commands), host, mishap)
    .map(([command, n, what]) => muster(command.replace('HOST', `h${n}`), what));

const edit = onHost('unlist', 'unlist', 'list as master', 'list as master', 'list as node', 'list as spare');
const wait = fc.constant<Event>({ do: 'wait' });
const doom = record<Event>({ do: fc.constant('doom next job'), host, after: upTo(6, 0) });
const forced = run('node remove HOST --force', 'apply --force-remove HOST');
const watch = run('watch');

/** Events that matter mostly together come together, or few histories would get far. */
const episode = weighted<Event[]>(
  [6, fc.tuple(edit, run('apply'))],
  [2, fc.tuple(edit, edit, doom, run('apply'))],
  [2, fc.tuple(fc.oneof(edit, onHost('change password')))],
  [4, fc.tuple(onHost('off', 'off', 'cut', 'hide', 'reinstall', 'reimage', 'delete Node'))],
  [3, fc.tuple(onHost('on', 'on', 'heal'))],
  [1, fc.tuple(wait)],
  [1, fc.tuple(run('node replace HOST --with h7', 'node replace HOST --with h6 --force'))],
  [3, fc.tuple(fc.oneof(forced, run('node remove HOST')))],
  [2, fc.tuple(host, mishap).map(([n, what]) => [{ do: 'off', host: n }, muster(`node remove h${n} --force`, what)])],
  [3, fc.tuple(run('apply'), run('advice'))],
  [2, fc.tuple(run('abort', 'node cleanup HOST', 'node forget HOST', 'node forget HOST --lift-fence'))],
  [1, fc.tuple(run('apply --rejoin HOST', 'apply --accept-new-host-key HOST'))],
  [2, fc.tuple(onHost('off', 'cut'), wait, fc.constant(muster('watch')), wait, watch)],
  [1, fc.tuple(wait, watch)],
);

export const histories = record<History>({
  masters: fc.constantFrom(1, 2, 3, 3, 3, 4),
  workers: upTo(2, 0),
  spares: upTo(2, 0),
  version: fc.constantFrom('v1.34.3', 'v1.34.3', 'v1.34.3', 'v1.29.9'),
  failover: fc.option(record({ powerOffCommand: fc.constantFrom('true', 'true', 'false', '') }), {
    nil: undefined,
    freq: 3,
  }),
  events: fc
    .tuple(weighted([4, fc.constant(muster('apply'))], [1, run('apply')]), fc.array(episode, { maxLength: 8 }))
    .map(([creation, episodes]) => [creation, ...episodes.flat()]),
  deadReturn: fc.boolean(),
});
