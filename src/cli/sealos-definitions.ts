import type { Option } from 'commander';
import type { Definition } from './definitions.js';
import {
  changingFlags,
  commaList,
  consentFlags,
  drainFlags,
  duration,
  flag,
  imageInputFlags,
  lookingFlags,
  registryFlags,
  repeated,
  sshFlags,
} from './parse/flags.js';

const hostFlags = (): Option[] => [
  flag('--masters <addresses>', 'addresses, ranges and CIDRs, with commas between', commaList),
  flag('--nodes <addresses>', 'the same for workers', commaList),
];

const outlineFlags = (): Option[] => [
  ...hostFlags(),
  flag('-c, --cluster <name>', 'the name of the cluster (default: default)'),
  flag('--cmd <command>', "run this in the place of the first image's CMD", repeated),
  ...imageInputFlags(),
  ...sshFlags(),
];

const targetFlags = (): Option[] => [
  flag('-r, --roles <roles>', 'only the hosts with one of these roles', commaList),
  flag('--ips <hosts>', 'only these hosts', commaList),
  flag('--timeout <duration>', 'how long each may take (default: 5m)', duration),
  ...lookingFlags(),
];

/** Thin fronts on the one planner, with the names and flags that sealos has. */
export const sealosDefinitions = (): Definition[] =>
  [
    {
      usage: 'run <image...>',
      summary: 'create a cluster from images, or add images and hosts to one',
      flags: [
        ...outlineFlags(),
        flag('-f, --force', 'do not ask, and run an application that is installed again'),
        flag('-t, --transport <kind>', '').hideHelp(),
        ...consentFlags(),
        ...drainFlags(),
        ...registryFlags(),
      ],
      examples: [
        'run labring/kubernetes:v1.30.3 labring/helm:v3.14.1 --masters 192.0.2.11 --nodes 192.0.2.21-192.0.2.25',
      ],
      load: () => import('./commands/sealos/run.js'),
    },
    {
      usage: 'gen <image...>',
      summary: 'print a Clusterfile, and contact nothing',
      flags: [...outlineFlags(), flag('-o, --output <path>', 'write it to this file')],
      examples: ['gen labring/kubernetes:v1.30.3 --masters 192.0.2.11 -o Clusterfile'],
      load: () => import('./commands/sealos/gen.js'),
    },
    {
      usage: 'add',
      summary: 'join hosts, and list them in the Clusterfile',
      flags: [...hostFlags(), ...changingFlags()],
      examples: ['add --nodes 192.0.2.26,192.0.2.27'],
      load: () => import('./commands/sealos/add.js'),
    },
    {
      usage: 'delete',
      summary: 'the same as node remove, which never forces',
      flags: [...hostFlags(), flag('--force', 'the same as --yes'), ...changingFlags(), ...drainFlags()],
      examples: ['delete --nodes 192.0.2.26'],
      load: () => import('./commands/sealos/delete.js'),
    },
    {
      usage: 'exec <command...>',
      summary: 'run commands as root on the hosts, side by side',
      flags: targetFlags(),
      examples: ["exec -r master 'df -h /var/lib/etcd'"],
      load: () => import('./commands/sealos/exec.js'),
    },
    {
      usage: 'scp <source> <destination>',
      summary: 'upload a file or a folder to the hosts, side by side',
      flags: targetFlags(),
      examples: ['scp ./audit.yaml /etc/kubernetes/audit.yaml -r master'],
      load: () => import('./commands/sealos/scp.js'),
    },
    {
      usage: 'cert',
      summary: "add names to the API servers' certificates",
      flags: [
        flag('--alt-names <names>', 'DNS names and addresses', commaList).makeOptionMandatory(),
        ...changingFlags(),
      ],
      examples: ['cert --alt-names api.example.com,192.0.2.100'],
      load: () => import('./commands/sealos/cert.js'),
    },
  ].map((definition) => ({ ...definition, heading: 'As sealos has them:' }));
