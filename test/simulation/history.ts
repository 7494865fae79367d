import fc from 'fast-check';
import type { Step } from '../../src/model/step.js';
import { IGNORABLE, type Fault } from './fakes/run.js';
import { FATAL, type Settings } from './model/settings.js';
import { type Sickness, SICKNESSES } from './model/sickness.js';
import { HOSTS } from './model/site.js';

export type Edit = 'list as master' | 'list as node' | 'list as spare' | 'unlist' | 'change password';
export type HostEvent =
  | 'off'
  | 'on'
  | 'break next boot'
  | 'need a reboot'
  | 'reinstall'
  | 'reimage'
  | 'cut'
  | 'hide'
  | 'heal'
  | 'delete Node'
  | 'label Node'
  | 'make unready'
  | 'crash scheduler'
  | 'crash API server'
  | 'renew machine ID'
  | 'corrupt machine ID of Node'
  | 'add own files'
  | 'reset by hand';
export type SiteEvent =
  'wait' | 'wait a year' | 'deploy' | 'tighten budget' | 'fill etcd' | 'truncate file' | 'revert file';

export type Event =
  | { do: Edit | HostEvent; host: number }
  | { do: 'fail next job'; host: number; after: number }
  | { do: 'sicken'; host: number; with: Sickness }
  | { do: SiteEvent }
  | { do: 'set'; part: keyof Settings; value: number }
  // A teammate takes the file, lists the host in their copy if it is named, and types the command.
  | { do: 'teammate'; command: string; lists?: number }
  // The same, at the very moment at which the operator types `against`.
  | { do: 'race'; command: string; against: string }
  // With --dry-run first, and then without.
  | { do: 'preview'; command: string }
  // It is killed, and typed again at once.
  | { do: 'retry'; command: string; fault: Fault }
  // The command `advice` is the first one that the last plan suggested.
  | { do: 'muster'; command: string; fault?: Fault };

export interface History {
  /** The first Clusterfile: hosts are numbered from 1, masters first. */
  masters: number;
  workers: number;
  spares?: number;
  version?: string;
  failover?: { powerOffCommand: '' | 'true' | 'false' };
  events: Event[];
  /** Whether the hosts that are off at the end come back, or are given up. */
  deadHostsReturn?: boolean;
}

export const muster = (command: string, fault?: Fault): Event => ({
  do: 'muster',
  command,
  ...(fault && { fault }),
});

const weighted = <Value>(...choices: [number, fc.Arbitrary<Value>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
// Without this, most numbers would be drawn from the two ends of their range.
const upTo = (max: number, min = 1) => fc.noBias(fc.integer({ min, max }));
const record = <Shape>(shape: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(shape, { noNullPrototype: true }) as fc.Arbitrary<Shape>;

// The low numbers are the masters, and the hosts that are in the cluster from the start.
const host = fc.oneof(upTo(4), upTo(HOSTS));
const at = fc.oneof(upTo(60), upTo(160));
const during = fc.constantFrom<Step['kind']>(
  'join',
  'drain',
  'etcd-member-remove',
  'ssh-cleanup',
  'reconfigure',
  'etcd-restore',
  'reboot',
  'await-host',
);
const crash = record<Fault>({ what: fc.constant('crash'), at });
const lateCrash = record<Fault>({ what: fc.constant('crash'), at: upTo(400) });
const fault = weighted<Fault | undefined>(
  [4, fc.constant(undefined)],
  [4, record({ what: fc.constantFrom('crash', 'crash', 'lost-reply'), at })],
  [1, record({ what: fc.constantFrom('off', 'off', 'reimage'), at, host })],
  [1, record({ what: fc.constantFrom('crash', 'lost-reply'), at: upTo(20), during })],
  [1, record({ what: fc.constant('lost-link'), at: fc.oneof(upTo(12), at), seconds: fc.constantFrom(0.2, 30, 3600) })],
  [1, record({ what: fc.constant('ignored'), effect: fc.constantFrom(...IGNORABLE) })],
);

const onHost = (...kinds: (Edit | HostEvent)[]) => record<Event>({ do: fc.constantFrom(...kinds), host });
const run = (...commands: string[]) =>
  fc
    .tuple(fc.constantFrom(...commands), host, fault)
    .map(([command, n, what]) => muster(command.replace('HOST', `h${n}`), what));

const edit = onHost('unlist', 'unlist', 'list as master', 'list as master', 'list as node', 'list as spare');
const wait = fc.constant<Event>({ do: 'wait' });
const failJob = record<Event>({ do: fc.constant('fail next job'), host, after: upTo(6, 0) });
const forced = run('node remove HOST --force', 'apply --force-remove HOST');
const watch = run('watch');
const onSite = (...kinds: SiteEvent[]) => record<Event>({ do: fc.constantFrom(...kinds) });
const typed = (...commands: string[]) =>
  fc.tuple(fc.constantFrom(...commands), host).map(([command, n]) => command.replace('HOST', `h${n}`));
const setting = record<Event>({
  do: fc.constant('set'),
  part: fc.constantFrom('kube-apiserver', 'kube-scheduler', 'kubelet'),
  value: fc.constantFrom(1, 2, FATAL),
});
const teammate = fc.oneof(
  record<Event>({ do: fc.constant('teammate'), command: fc.constant('apply'), lists: upTo(HOSTS, 5) }),
  record<Event>({ do: fc.constant('teammate'), command: typed('node remove HOST') }),
  record<Event>({ do: fc.constant('race'), command: typed('node remove HOST'), against: typed('node remove HOST') }),
);
const plainApply = fc.constant(muster('apply'));
const anyChange = typed(
  'apply',
  'apply',
  'node remove HOST',
  'node replace HOST --with h7',
  'certs renew',
  'node rebuild HOST',
  'etcd defrag',
  'node maintenance HOST',
);
const status = fc.constant(muster('status'));
const sicken = record<Event>({ do: fc.constant('sicken'), host: upTo(4), with: fc.constantFrom(...SICKNESSES) });
const rebuild = fc
  .tuple(upTo(4), fc.constantFrom(...SICKNESSES), fault)
  .map(([n, sickness, what]): Event[] => [
    { do: 'label Node', host: n },
    { do: 'sicken', host: n, with: sickness },
    muster(`node rebuild h${n}`, what),
  ]);

const anyReboot = typed('node reboot --all', 'node reboot --all --run patch --if-required', 'node reboot HOST h3');
const reboot = fc.tuple(anyReboot, fault).map(([command, what]) => muster(command, what));
/** Long enough for a failover to fall due, if the host counted as dead. */
const watchTwice: Event[] = [{ do: 'wait' }, muster('watch'), { do: 'wait' }, muster('watch')];
const maintenance = fc
  .tuple(upTo(5), fault, fc.boolean(), fc.oneof(edit, setting, sicken, onHost('off')), run('apply', 'certs renew'))
  .map(([n, what, goesOff, meanwhile, command]): Event[] => [
    muster(`node maintenance h${n}`, what),
    ...(goesOff ? [{ do: 'off', host: n } as const] : []),
    meanwhile,
    ...watchTwice,
    command,
  ]);

/** Events that matter mostly together come together, or few histories would get far. */
const sequence = weighted<Event[]>(
  [6, fc.tuple(edit, run('apply'))],
  [2, fc.tuple(edit, edit, failJob, run('apply'))],
  [2, fc.tuple(fc.oneof(edit, onHost('change password')))],
  [4, fc.tuple(onHost('off', 'off', 'cut', 'hide', 'reinstall', 'reimage', 'delete Node'))],
  [3, fc.tuple(onHost('on', 'on', 'heal'))],
  [1, fc.tuple(wait)],
  [1, fc.tuple(run('node replace HOST --with h7', 'node replace HOST --with h6 --force'))],
  [3, fc.tuple(fc.oneof(forced, run('node remove HOST')))],
  [2, fc.tuple(host, fault).map(([n, what]) => [{ do: 'off', host: n }, muster(`node remove h${n} --force`, what)])],
  [3, fc.tuple(run('apply'), run('advice'))],
  [2, fc.tuple(run('abort', 'node cleanup HOST', 'node forget HOST', 'node forget HOST --lift-fence'))],
  [1, fc.tuple(run('apply --rejoin HOST', 'apply --accept-new-host-key HOST'))],
  [2, fc.tuple(onHost('off', 'cut'), wait, fc.constant(muster('watch')), wait, watch)],
  [1, fc.tuple(wait, watch)],
  [3, fc.tuple(setting, run('apply'))],
  [1, fc.tuple(setting, onSite('truncate file', 'revert file'), run('apply'))],
  // The operator's apply is from a file that is now old. It also brings their record up to date.
  [2, fc.tuple(teammate, plainApply)],
  [1, fc.tuple(run('certs renew'))],
  [1, fc.tuple(onSite('wait a year'), run('apply'), run('advice'))],
  [1, fc.tuple(run('etcd backup'), fc.oneof(edit, setting, onHost('off')), run('apply'), run('etcd restore'))],
  [1, fc.tuple(onSite('tighten budget'), run('node remove HOST'))],
  [1, fc.tuple(onHost('renew machine ID', 'corrupt machine ID of Node'), run('apply', 'node remove HOST'))],
  [1, fc.tuple(onHost('add own files', 'reset by hand'), edit, run('apply'))],
  [2, fc.tuple(fc.oneof(edit, onHost('make unready', 'crash scheduler', 'crash API server')), run('status'))],
  [3, fc.tuple(sicken, fc.oneof(wait, onHost('off', 'on')), status, run('apply', 'status'))],
  [2, rebuild],
  [2, maintenance],
  [1, fc.tuple(run('node maintenance HOST', 'node maintenance HOST --end', 'node reboot --all --if-required'))],
  [1, fc.tuple(onHost('break next boot', 'need a reboot', 'off'), reboot).map((events) => [...events, ...watchTwice])],
  [1, fc.tuple(record<Event>({ do: fc.constant('retry'), command: anyReboot, fault: lateCrash }))],
  [1, fc.tuple(onHost('label Node'), run('node rebuild HOST', 'etcd defrag'))],
  [2, fc.tuple(onSite('fill etcd'), wait, status, run('etcd defrag', 'etcd defrag', 'apply'))],
  [1, fc.tuple(edit, record<Event>({ do: fc.constant('preview'), command: anyChange }))],
  [2, fc.tuple(fc.oneof(edit, setting), record<Event>({ do: fc.constant('retry'), command: anyChange, fault: crash }))],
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
    .tuple(
      fc.array(onHost('add own files'), { maxLength: 2 }),
      weighted([4, plainApply], [1, run('apply')]),
      fc.array(onSite('deploy'), { maxLength: 1 }),
      fc.array(sequence, { maxLength: 8 }),
    )
    .map((parts) => parts.flat(2)),
  deadHostsReturn: fc.boolean(),
});
