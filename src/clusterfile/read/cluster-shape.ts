import { anything, format, integer, list, located, type Read, record, text } from '../yaml/shape.js';
import { groupFields } from './group.js';

// The name becomes a folder under MUSTER_HOME.
const clusterName = format(
  'at most 253 ASCII letters, digits, "-", "_" and ".", with a letter or digit at each end',
  (name) => (/^[a-z\d]([\w.-]{0,251}[a-z\d])?$/i.test(name) ? name : undefined),
);

const userName = format('a user name, without spaces or a leading "-"', (name) =>
  /^[^-\s\p{C}:][^\s\p{C}:]*$/u.test(name) ? name : undefined,
);

export const imageReference = format('an image reference, such as labring/kubernetes:v1.34.3', (reference) =>
  /^[\w./][\w./:@+[\]-]*$/.test(reference) ? reference : undefined,
);

const proxyJump = format('[user@]host[:port], several with commas between, or none', (jumps) =>
  jumps.split(',').every((jump) => /^[^-\s\p{C}][^\s\p{C}]*$/u.test(jump)) ? jumps : undefined,
);

const variableName = format('the name of an environment variable, without "$"', (name) =>
  /^[a-z_]\w*$/i.test(name) ? name : undefined,
);

const sshFields = record(
  {
    user: userName,
    passwd: text,
    passwdEnv: variableName,
    passwdFile: text,
    passwdCommand: text,
    sudoPasswd: text,
    sudoPasswdEnv: variableName,
    sudoPasswdFile: text,
    sudoPasswdCommand: text,
    pk: text,
    pkData: text,
    pkPasswd: text,
    pkPasswdEnv: variableName,
    pkPasswdFile: text,
    pkPasswdCommand: text,
    pkName: text,
    proxyJump,
    // Go writes 0 for a port that was not set.
    port: integer(0, 65_535),
  },
  {
    unknownKeys: 'error',
    synonyms: {
      username: 'user',
      password: 'passwd',
      pass: 'passwd',
      key: 'pk',
      keypath: 'pk',
      privatekey: 'pk',
      identityfile: 'pk',
      passphrase: 'pkPasswd',
      bastion: 'proxyJump',
    },
  },
);

const ssh = located(sshFields);

const env = list(located(format('written as NAME=value', (entry) => entry)));

const addressEntry = format('an address or a range. Put an IPv6 address with brackets in quotes', (entry) => entry);

const group = record(
  { ips: located(list(located(addressEntry))), roles: located(list(text)), env, ssh, ...groupFields },
  { unknownKeys: 'error', synonyms: { address: 'ips', addresses: 'ips', hosts: 'ips', iplist: 'ips' } },
);

const metadata = record(
  {
    name: clusterName,
    namespace: anything,
    labels: anything,
    annotations: anything,
    creationTimestamp: anything,
    deletionTimestamp: anything,
  },
  { unknownKeys: 'ignore' },
);

const spec = record(
  { image: list(imageReference), hosts: located(list(located(group))), ssh, env, command: list(text) },
  { unknownKeys: 'ignore' },
);

/** sealos's `Cluster` document. */
export const clusterShape = record(
  { apiVersion: text, kind: text, metadata, spec, status: anything },
  { unknownKeys: 'ignore' },
);

export type SshFields = Read<typeof sshFields>;
export type EnvEntries = Read<typeof env>;
export type GroupFields = Read<typeof group>;
export type SpecFields = Read<typeof spec>;
