import { DEFAULT_KUBERNETES } from '../../model/version.js';
import { defineCommand } from '../command.js';
import { choiceFlag, integerFlag, type OptionsOf, stringFlag, underHeading, unrecorded } from '../parse/flag.js';
import { DEFAULT_FILE } from '../parse/shared-flags.js';
import { hostFlags } from './sealos/flags.js';

const flags = {
  ...hostFlags,
  apiVip: stringFlag('--api-vip <address>', 'for several masters: a free address on their subnet for kubectl, or none'),
  cluster: stringFlag('-c, --cluster <name>', 'the name of the cluster (default: default)'),
  kubernetes: stringFlag('--kubernetes <version>', `the version to install (default: ${DEFAULT_KUBERNETES})`),
  network: choiceFlag('--network <name>', 'the pod network (default: flannel)', [
    'flannel',
    'calico',
    'cilium',
    'none',
  ]),
  output: stringFlag('-o, --output <path>', `the file to write (default: ${DEFAULT_FILE})`),
  ...underHeading('The SSH login to write in the file:', {
    user: stringFlag('-u, --user <name>', 'root, or a user with sudo (default: root)'),
    pk: stringFlag('-i, --pk <path>', 'a private key (default: your agent and usual keys)'),
    port: integerFlag('--port <port>', 'the SSH port', 65_535),
    passwdEnv: stringFlag('--passwd-env <name>', 'the variable that will hold the password'),
    writePasswd: {
      ...unrecorded(stringFlag('--write-passwd <password>', 'write this password in the file, in the clear')),
      conflicts: 'passwdEnv',
    },
  }),
};

export type InitOptions = OptionsOf<typeof flags>;

export const initCommand = defineCommand({
  usage: 'init',
  summary: 'write a first Clusterfile for stock machines, and contact nothing',
  flags,
  examples: [
    'init',
    'init --masters 192.0.2.11-192.0.2.13 --nodes 192.0.2.21,192.0.2.22 --api-vip 192.0.2.10 -u ubuntu',
  ],
  async run(invocation) {
    const { runInit } = await import('../handlers/init.js');
    return runInit(invocation);
  },
});
