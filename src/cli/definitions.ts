import type { Option } from 'commander';
import type { CommandHandler } from './invocation.js';
import {
  applyFlags,
  changingFlags,
  clusterFlags,
  commaList,
  consentFlags,
  detailedExitcodeFlag,
  drainFlags,
  duration,
  fileFlags,
  flag,
  lookingFlags,
  registryFlags,
  sshFlags,
  wholeNumber,
} from './parse/flags.js';

export interface Definition {
  readonly usage: string;
  readonly summary: string;
  readonly flags: readonly Option[];
  readonly examples: readonly string[];
  readonly heading?: string;
  /** Loaded only when it runs, which keeps `--help` quick. */
  readonly load: () => Promise<{ run: CommandHandler }>;
}

export const GROUPS: Readonly<Record<string, string>> = {
  node: 'remove, replace, clean up or forget hosts',
  etcd: "back up, restore or mend the cluster's etcd",
  certs: 'check or renew the certificates',
};

const force = (): Option => flag('--force', 'if the host cannot be wiped, remove it anyway, and fence it');

export const definitions = (): Definition[] => [
  {
    usage: 'validate',
    summary: 'check a Clusterfile, and contact nothing',
    flags: fileFlags(),
    examples: ['validate -f Clusterfile'],
    load: () => import('./commands/validate.js'),
  },
  {
    usage: 'plan',
    summary: 'show what apply would do, and change no host',
    flags: [
      ...fileFlags(),
      flag('--offline', 'compare the file with the record, and contact nothing'),
      flag('--out <path>', 'save the plan, for apply to run just that').conflicts('offline'),
      detailedExitcodeFlag(),
      ...applyFlags(),
      ...drainFlags(),
      ...registryFlags(),
      ...sshFlags(),
    ],
    examples: ['plan', 'plan --offline -f prod.yaml --json'],
    load: () => import('./commands/plan.js'),
  },
  {
    usage: 'apply [plan]',
    summary: 'make the cluster match the Clusterfile, or run a saved plan',
    flags: [...fileFlags(), ...consentFlags(), ...applyFlags(), ...drainFlags(), ...registryFlags(), ...sshFlags()],
    examples: ['apply', 'apply saved.plan --yes', 'apply -f prod.yaml --force-remove 192.0.2.13 --yes'],
    load: () => import('./commands/apply.js'),
  },
  {
    usage: 'status',
    summary: 'hold the record against the hosts, the Nodes and etcd',
    flags: lookingFlags(),
    examples: ['status', 'status -c prod --json'],
    load: () => import('./commands/status.js'),
  },
  {
    usage: 'node remove <host...>',
    summary: 'take hosts out of the cluster and out of the Clusterfile',
    flags: [force(), ...changingFlags(), ...drainFlags()],
    examples: ['node remove w2', 'node remove 192.0.2.13 --force'],
    load: () => import('./commands/node/remove.js'),
  },
  {
    usage: 'node replace <host>',
    summary: 'put another machine in the place of a live or a dead host',
    flags: [
      flag('--with <address>', 'the new host').makeOptionMandatory(),
      force(),
      ...changingFlags(),
      ...drainFlags(),
    ],
    examples: ['node replace m3 --with 192.0.2.14 --force'],
    load: () => import('./commands/node/replace.js'),
  },
  {
    usage: 'node cleanup <host>',
    summary: 'wipe a host that was removed by force, and lift its fence',
    flags: changingFlags(),
    examples: ['node cleanup m3'],
    load: () => import('./commands/node/cleanup.js'),
  },
  {
    usage: 'node forget <host>',
    summary: 'drop the record and the credentials of a host that is gone for good',
    flags: [flag('--lift-fence', 'let a host of that name join again'), ...changingFlags()],
    examples: ['node forget m3 --lift-fence'],
    load: () => import('./commands/node/forget.js'),
  },
  {
    usage: 'abort',
    summary: 'undo removals that have not passed their point of no return',
    flags: changingFlags(),
    examples: ['abort'],
    load: () => import('./commands/abort.js'),
  },
  {
    usage: 'etcd remove-member <id>',
    summary: 'take an orphan out of etcd',
    flags: changingFlags(),
    examples: ['etcd remove-member 387fd5a774f648be'],
    load: () => import('./commands/etcd/remove-member.js'),
  },
  {
    usage: 'etcd recover',
    summary: 'rebuild etcd from one master, after the quorum is lost',
    flags: [
      flag('--from <host>', 'the surviving master').makeOptionMandatory(),
      flag('--dead <host...>', 'the masters that are off for good', commaList).makeOptionMandatory(),
      ...changingFlags(),
    ],
    examples: ['etcd recover --from m1 --dead m2 m3'],
    load: () => import('./commands/etcd/recover.js'),
  },
  {
    usage: 'etcd backup',
    summary: 'save etcd, the PKI and the encryption config in one file',
    flags: [
      flag('-o, --output <path>', 'the file, or a folder for it (default: CLUSTER-TIME.backup)'),
      flag('--seal', 'encrypt it with the state key'),
      ...lookingFlags(),
    ],
    examples: ['etcd backup -o prod.backup --seal'],
    load: () => import('./commands/etcd/backup.js'),
  },
  {
    usage: 'etcd restore <backup>',
    summary: 'take the cluster back to a backup, onto blank masters too',
    flags: changingFlags(),
    examples: ['etcd restore prod.backup', 'etcd restore prod.backup --accept-new-host-key m1,m2,m3'],
    load: () => import('./commands/etcd/restore.js'),
  },
  {
    usage: 'certs check',
    summary: 'list the certificates, and exit with 3 if one is due',
    flags: [
      flag('--warn <duration>', 'how soon an expiry is due (default: 30d)', (text) =>
        duration(text, undefined, Infinity),
      ),
      ...lookingFlags(),
    ],
    examples: ['certs check --warn 60d'],
    load: () => import('./commands/certs/check.js'),
  },
  {
    usage: 'certs renew',
    summary: 'renew the certificates, one master at a time, even if they have expired',
    flags: changingFlags(),
    examples: ['certs renew'],
    load: () => import('./commands/certs/renew.js'),
  },
  {
    usage: 'import',
    summary: 'adopt a running cluster, and change no host',
    flags: [
      flag('--from <user@host>', 'one of its masters').conflicts('sealos'),
      flag('--sealos <folder>', "sealos's state, such as ~/.sealos/default"),
      flag('-o, --output <path>', 'the Clusterfile to write (default: Clusterfile)'),
      flag('-c, --cluster <name>', 'the name to give it'),
      ...sshFlags(),
    ],
    examples: ['import --from root@192.0.2.11 -i ~/.ssh/prod', 'import --sealos ~/.sealos/default'],
    load: () => import('./commands/import.js'),
  },
  {
    usage: 'watch',
    summary: 'carry out the pod deletion policy and failover, until stopped',
    flags: [
      flag('--once', 'look and act once'),
      flag('--interval <duration>', 'the pause between looks (default: 5s)', duration),
      ...lookingFlags(),
    ],
    examples: ['watch --json', 'watch --once'],
    load: () => import('./commands/watch.js'),
  },
  {
    usage: 'kubeconfig',
    summary: "print an administrator's kubeconfig that works from this machine",
    flags: [flag('-o, --output <path>', 'write it to this file, with mode 0600'), ...lookingFlags()],
    examples: ['kubeconfig -o ~/.kube/prod'],
    load: () => import('./commands/kubeconfig.js'),
  },
  {
    usage: 'history',
    summary: 'show who ran what, and how each step ended',
    flags: [
      flag('--host <host>', "only this host's steps, with their log"),
      flag('--last <n>', 'the number of runs (default: 20)', wholeNumber(1_000_000)),
      ...clusterFlags(),
    ],
    examples: ['history', 'history --host w2'],
    load: () => import('./commands/history.js'),
  },
  {
    usage: 'reset',
    summary: 'take the whole cluster down, and wipe every host',
    flags: [flag('--force', 'the same as --yes'), ...changingFlags()],
    examples: ['reset -c staging'],
    load: () => import('./commands/reset.js'),
  },
  {
    usage: 'completion <shell>',
    summary: 'print the completion script for bash, zsh or fish',
    flags: [],
    examples: ['completion bash > /etc/bash_completion.d/muster', 'completion fish | source'],
    load: () => import('./commands/completion.js'),
  },
];
