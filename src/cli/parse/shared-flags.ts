import {
  choice,
  duration,
  type Flag,
  list,
  type OptionsOf,
  repeated,
  text,
  toggle,
  under,
  unrecorded,
  wholeNumber,
} from './flag.js';

export const DEFAULT_FILE = 'Clusterfile';
export const DEFAULT_PARALLEL = 32;
export const DEFAULT_CONNECT_TIMEOUT_MS = 3000;

/** Every command has these. */
export const outputFlags = {
  json: unrecorded(toggle('--json', 'print JSON: one document, or one event a line where steps run')),
  verbose: unrecorded({ ...toggle('--verbose', 'also print what the hosts print'), alias: '--debug' }),
};

const clusterfileFlag = (help: string): Flag<string> => ({
  ...text('-f, --file <path>', help),
  alias: '--Clusterfile <path>',
});

export const imageInputFlags = {
  env: unrecorded(repeated('-e, --env <NAME=value>', "a variable for the template, and for the images' scripts")),
  configFile: list('--config-file <path>', 'more documents, such as Config'),
};

/** For a command that starts from a Clusterfile. */
export const fileFlags = {
  file: clusterfileFlag(`the Clusterfile (default: ${DEFAULT_FILE})`),
  ...under('A templated Clusterfile:', {
    values: list('--values <path>', 'a file of values'),
    set: unrecorded(repeated('--set <key=value>', 'one value')),
    ...imageInputFlags,
  }),
};

/** For a command that starts from a cluster on record. */
export const clusterFlags = {
  cluster: text('-c, --cluster <name>', `the cluster (default: the only one on record, or that of ./${DEFAULT_FILE})`),
  file: clusterfileFlag('its Clusterfile (default: the one last applied)'),
};

export const consentFlags = {
  yes: toggle('-y, --yes', 'do not ask'),
  dryRun: toggle('--dry-run', 'print the plan, and change nothing'),
  detailedExitcode: toggle(
    '--detailed-exitcode',
    'in a dry run, exit with 2 if there are changes, and 3 if something is blocked',
  ),
  lockTimeout: duration('--lock-timeout <duration>', 'how long to wait for another run (default: not at all)'),
};

export const sshFlags = {
  trustState: choice('--trust-state <copy>', 'which copy of the record to use, if the two have diverged', [
    'local',
    'cluster',
  ]),
  ...under('SSH (a login given here is tried first):', {
    user: text('-u, --user <name>', 'log in as this user'),
    passwd: unrecorded(text('-p, --passwd <password>', 'with this password')),
    pk: text('-i, --pk <path>', 'with this private key'),
    pkPasswd: unrecorded(text('--pk-passwd <passphrase>', "the key's passphrase")),
    port: wholeNumber('--port <port>', 'on this port', 65_535),
    acceptNewHostKey: list(
      '--accept-new-host-key <host...>',
      'confirm that the host was reinstalled, and its old disk is gone',
    ),
    connectTimeout: duration('--connect-timeout <duration>', 'how long to wait for a host to answer (default: 3s)'),
    parallel: wholeNumber(
      '--parallel <n>',
      `how many steps and logins run at once (default: ${DEFAULT_PARALLEL})`,
      10_000,
    ),
    strictHostKeys: toggle('--strict-host-keys', 'refuse a host whose key is neither on record nor in known_hosts'),
    ssh: choice('--ssh <client>', 'system uses the installed ssh, for certificates and hardware keys', [
      'builtin',
      'system',
    ]),
  }),
};

export const registryFlags = under('Cluster images:', {
  plainHttp: list('--plain-http <registry>', 'connect to this host:port without TLS'),
  registryCa: text('--registry-ca <path>', 'another certificate authority to trust, in PEM'),
  pull: toggle('--pull', 'look up each new tag in its registry, even if it is cached'),
});

export const drainFlags = under('Draining:', {
  drainTimeout: duration('--drain-timeout <duration>', 'how long a drain may take (default: drain.timeout, or 5m)'),
  deleteLocalData: toggle('--delete-local-data', 'accept the loss of local data and of pods with no controller'),
  ignoreBudgets: toggle('--ignore-budgets', 'delete pods instead of evicting them, despite disruption budgets'),
  waitForReplacements: toggle('--no-wait-for-replacements', 'wipe a host before its pods run elsewhere'),
});

/** For `plan` and `apply`. */
export const applyFlags = {
  forceRemove: list('--force-remove <host...>', 'remove a host that has left the file, even if it cannot be wiped'),
  allowMassRemoval: toggle('--allow-mass-removal', 'let the file remove more than half of the hosts'),
  upToDate: toggle('--up-to-date', 'confirm that this file is current, so it may remove hosts that a teammate added'),
  rejoin: list('--rejoin <host...>', 'join a host again that was removed, failed over or is an orphan'),
};

export const forceFlag = toggle('--force', 'if the host cannot be wiped, remove it anyway, and fence it');

/** For a command that connects to a cluster on record, and runs no plan. */
export const observeFlags = { ...clusterFlags, ...sshFlags };

/** For a command that runs a plan on a cluster on record. */
export const changeFlags = { ...consentFlags, ...observeFlags, ...registryFlags };

export type FileOptions = OptionsOf<typeof fileFlags>;
export type ClusterOptions = OptionsOf<typeof clusterFlags>;
export type ConsentOptions = OptionsOf<typeof consentFlags>;
export type SshOptions = OptionsOf<typeof sshFlags>;
export type ObserveOptions = OptionsOf<typeof observeFlags>;
/** All that opening a cluster reads. A command has those of them that apply to it. */
export type SessionOptions = OptionsOf<typeof changeFlags & typeof drainFlags>;
export type ApplyOptions = FileOptions & SessionOptions & OptionsOf<typeof applyFlags>;
