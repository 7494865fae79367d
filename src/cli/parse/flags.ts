import { InvalidArgumentError, Option } from 'commander';
import { formatDuration, parseDuration } from '../../util/duration.js';
import { DEFAULT_FILE, DEFAULT_PARALLEL } from './options.js';

/** Timers overflow at 24 days. */
const LONGEST_MS = 20 * 86_400_000;

export function flag(spelling: string, help: string, parse?: (text: string, before: never) => unknown): Option {
  const option = new Option(spelling, help);
  return parse ? option.argParser(parse as (text: string, before: unknown) => unknown) : option;
}

export function duration(text: string, _before?: unknown, longest = LONGEST_MS): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Give a duration with its unit, such as 30s or 5m.');
  if (ms === 0) throw new InvalidArgumentError('Give a duration above zero, or leave the flag out.');
  if (ms > longest) throw new InvalidArgumentError(`Give at most ${formatDuration(longest)}.`);
  return ms;
}

export function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (!/^[1-9]\d*$/.test(text) || Number(text) > most)
      throw new InvalidArgumentError(`Give a number from 1 to ${most}.`);
    return Number(text);
  };
}

/** A list flag repeats, and splits on commas. */
export function commaList(text: string, before: readonly string[] = []): string[] {
  return [...before, ...text.split(',').map((item) => item.trim())].filter(Boolean);
}

export function repeated(text: string, before: readonly string[] = []): string[] {
  return [...before, text];
}

const under = (heading: string, options: readonly Option[]): Option[] =>
  options.map((option) => option.helpGroup(heading));

export const outputFlags = (): Option[] => [
  flag('--json', 'print JSON: one document, or one event a line where steps run'),
  flag('--verbose', 'also print what the hosts print'),
  flag('--debug', '').implies({ verbose: true }).hideHelp(),
];

export const fileFlags = (): Option[] => [
  flag('-f, --file <path>', `the Clusterfile (default: ${DEFAULT_FILE})`),
  flag('--Clusterfile <path>', '').hideHelp(),
  ...under('A templated Clusterfile:', [
    flag('--values <path>', 'a file of values', commaList),
    flag('--set <key=value>', 'one value', repeated),
    ...imageInputFlags(),
  ]),
];

export const imageInputFlags = (): Option[] => [
  flag('-e, --env <NAME=value>', "a variable for the template, and for the images' scripts", repeated),
  flag('--config-file <path>', 'further documents, such as Config', commaList),
];

export const clusterFlags = (): Option[] => [
  flag('-c, --cluster <name>', 'the cluster (default: the only one on record)'),
  flag('-f, --file <path>', 'its Clusterfile (default: the one last applied)'),
  flag('--Clusterfile <path>', '').hideHelp(),
];

export const detailedExitcodeFlag = (): Option =>
  flag('--detailed-exitcode', 'in a dry run, exit with 2 if there are changes, and 3 if something is blocked');

export const consentFlags = (): Option[] => [
  flag('-y, --yes', 'do not ask'),
  flag('--dry-run', 'print the plan, and change nothing'),
  detailedExitcodeFlag(),
  flag('--lock-timeout <duration>', 'how long to wait for another run (default: not at all)', duration),
];

export const sshFlags = (): Option[] => [
  flag('--trust-state <copy>', 'the copy of the record to go by, where the two have diverged').choices([
    'local',
    'cluster',
  ]),
  ...under('SSH (a login given here is tried first):', [
    flag('-u, --user <name>', 'log in as this user'),
    flag('-p, --passwd <password>', 'with this password'),
    flag('-i, --pk <path>', 'with this private key'),
    flag('--pk-passwd <passphrase>', "the key's passphrase"),
    flag('--port <port>', 'on this port', wholeNumber(65_535)),
    flag('--accept-new-host-key <host...>', 'the host was reinstalled, and its old disk is gone', commaList),
    flag('--connect-timeout <duration>', 'how long a host may be silent (default: 3s)', duration),
    flag('--parallel <n>', `steps and handshakes at once (default: ${DEFAULT_PARALLEL})`, wholeNumber(10_000)),
    flag('--strict-host-keys', 'refuse a host whose key is neither on record nor in known_hosts'),
    flag('--ssh <client>', 'system drives the installed ssh, for certificates and hardware keys').choices([
      'builtin',
      'system',
    ]),
  ]),
];

export const registryFlags = (): Option[] =>
  under('Cluster images:', [
    flag('--plain-http <registry>', 'speak to this host:port without TLS', commaList),
    flag('--registry-ca <path>', 'a further authority to trust, in PEM'),
    flag('--pull', 'ask again what each new tag stands for, though the cache knows'),
  ]);

export const drainFlags = (): Option[] =>
  under('Draining:', [
    flag('--drain-timeout <duration>', 'how long a drain may take (default: drain.timeout, or 5m)', duration),
    flag('--delete-local-data', 'accept the loss of local data and of pods with no controller'),
    flag('--ignore-budgets', 'delete pods instead of evicting them, past any disruption budget'),
    flag('--no-wait-for-replacements', 'wipe a host before its pods run elsewhere'),
  ]);

export const applyFlags = (): Option[] => [
  flag('--force-remove <host...>', 'remove a host that has left the file without its help', commaList),
  flag('--allow-mass-removal', 'let the file remove more than half of the hosts'),
  flag('--up-to-date', 'this file is current, so it may remove hosts that a teammate added'),
  flag('--rejoin <host...>', 'join a host again that was removed, failed over or is an orphan', commaList),
];

export const lookingFlags = (): Option[] => [...clusterFlags(), ...sshFlags()];

export const changingFlags = (): Option[] => [...consentFlags(), ...lookingFlags(), ...registryFlags()];
