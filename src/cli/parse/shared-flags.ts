import {
  booleanFlag,
  choiceFlag,
  durationFlag,
  type Flag,
  integerFlag,
  listFlag,
  type OptionsOf,
  repeatedFlag,
  stringFlag,
  underHeading,
  unrecorded,
} from './flag.js';

export const DEFAULT_FILE = 'Clusterfile';
export const DEFAULT_PARALLEL = 32;
export const DEFAULT_CONNECT_TIMEOUT_MS = 3000;

/** Every command has these. */
export const outputFlags = {
  json: unrecorded(booleanFlag('--json', 'print JSON: one document, or one event a line where steps run')),
  verbose: unrecorded({ ...booleanFlag('--verbose', 'also print what the hosts print'), alias: '--debug' }),
};

const clusterfileFlag = (help: string): Flag<string> => ({
  ...stringFlag('-f, --file <path>', help),
  alias: '--Clusterfile <path>',
});

export const imageInputFlags = {
  env: unrecorded(repeatedFlag('-e, --env <NAME=value>', "a variable for the template, and for the images' scripts")),
  configFile: listFlag('--config-file <path>', 'a file with more documents, such as Config'),
};

/** For a command that starts from a Clusterfile. */
export const fileFlags = {
  file: clusterfileFlag(`the Clusterfile (default: ${DEFAULT_FILE})`),
  ...underHeading('A templated Clusterfile:', {
    values: listFlag('--values <path>', 'a file of values'),
    set: unrecorded(repeatedFlag('--set <key=value>', 'one value')),
    ...imageInputFlags,
  }),
};

/** For a command that starts from a cluster on record. */
export const clusterFlags = {
  cluster: stringFlag(
    '-c, --cluster <name>',
    `the cluster (default: the only one on record, or else the one in ./${DEFAULT_FILE})`,
  ),
  file: clusterfileFlag('its Clusterfile (default: the one last applied)'),
};

export const consentFlags = {
  yes: booleanFlag('-y, --yes', 'do not ask for confirmation'),
  dryRun: booleanFlag('--dry-run', 'print the plan, and change nothing'),
  detailedExitcode: booleanFlag(
    '--detailed-exitcode',
    'in a dry run, exit with 2 if there are changes, and 3 if something is blocked',
  ),
  lockTimeout: durationFlag('--lock-timeout <duration>', 'how long to wait for another run (default: not at all)'),
};

export const sshFlags = {
  trustState: choiceFlag('--trust-state <copy>', 'which copy of the record to use, if the two have diverged', [
    'local',
    'cluster',
  ]),
  ...underHeading('SSH (a login given here is tried first):', {
    user: stringFlag('-u, --user <name>', 'log in as this user'),
    passwd: unrecorded(stringFlag('-p, --passwd <password>', 'with this password')),
    pk: stringFlag('-i, --pk <path>', 'with this private key'),
    pkPasswd: unrecorded(stringFlag('--pk-passwd <passphrase>', "the key's passphrase")),
    port: integerFlag('--port <port>', 'on this port', 65_535),
    acceptNewHostKey: listFlag(
      '--accept-new-host-key <host...>',
      'confirm that the host was reinstalled, and its old disk is gone',
    ),
    connectTimeout: durationFlag('--connect-timeout <duration>', 'how long to wait for a host to answer (default: 3s)'),
    parallel: integerFlag(
      '--parallel <n>',
      `how many steps and logins run at once (default: ${DEFAULT_PARALLEL})`,
      10_000,
    ),
    strictHostKeys: booleanFlag(
      '--strict-host-keys',
      'refuse a host whose key is neither on record nor in known_hosts',
    ),
    ssh: choiceFlag('--ssh <client>', 'system uses the installed ssh, for certificates and hardware keys', [
      'builtin',
      'system',
    ]),
  }),
};

export const registryFlags = underHeading('Cluster images:', {
  plainHttp: listFlag('--plain-http <registry>', 'connect to this host:port without TLS'),
  registryCa: stringFlag('--registry-ca <path>', 'another certificate authority to trust, in PEM'),
  pull: booleanFlag('--pull', 'look up each new tag in its registry, even if it is cached'),
});

/** For a drain of a host that stays. */
export const evictionFlags = underHeading('Draining:', {
  drainTimeout: durationFlag('--drain-timeout <duration>', 'how long a drain may take (default: drain.timeout, or 5m)'),
  deleteLocalData: booleanFlag('--delete-local-data', 'accept the loss of local data and of pods with no controller'),
  ignoreBudgets: booleanFlag('--ignore-budgets', 'delete pods instead of evicting them, despite disruption budgets'),
});

export const drainFlags = underHeading('Draining:', {
  ...evictionFlags,
  waitForReplacements: booleanFlag('--no-wait-for-replacements', 'wipe a host before its pods run elsewhere'),
});

/** For `plan` and `apply`. */
export const applyFlags = {
  forceRemove: listFlag('--force-remove <host...>', 'remove a host that has left the file, even if it cannot be wiped'),
  allowMassRemoval: booleanFlag('--allow-mass-removal', 'let the file remove more than half of the hosts'),
  upToDate: booleanFlag(
    '--up-to-date',
    'confirm that this file is current, so it may remove hosts that a teammate added',
  ),
  rejoin: listFlag('--rejoin <host...>', 'join a host again that was removed or failed over, or is an orphan'),
};

export const forceFlag = booleanFlag('--force', 'if the host cannot be wiped, remove it anyway, and fence it');

/** For a command that connects to a cluster on record, and runs no plan. */
export const observeFlags = { ...clusterFlags, ...sshFlags };

/** For a command that runs a plan on a cluster on record. */
export const changeFlags = { ...consentFlags, ...observeFlags, ...registryFlags };

export type FileOptions = OptionsOf<typeof fileFlags>;
export type ClusterOptions = OptionsOf<typeof clusterFlags>;
export type ConsentOptions = OptionsOf<typeof consentFlags>;
export type SshOptions = OptionsOf<typeof sshFlags>;
export type ObserveOptions = OptionsOf<typeof observeFlags>;
/** Every option that opening a cluster reads. Each command has only those that apply to it. */
export type ChangeOptions = OptionsOf<typeof changeFlags & typeof drainFlags>;
export type ApplyCommandOptions = FileOptions & ChangeOptions & OptionsOf<typeof applyFlags>;
