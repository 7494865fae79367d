import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf } from '../model/problem.js';
import { quote, SshError } from '../model/shell.js';
import type { Endpoint } from './dial.js';
import { sshError } from './failures.js';
import { appliesTo, knownHostName, parseKnownHosts, typeOfKey, type KnownHost } from './known-hosts.js';

/** What we expect of one host's key. */
export interface HostKeyPolicy {
  /** Known types come first, so that a host with several keys shows the one that we can check. */
  readonly algorithms: ServerHostKeyAlgorithm[];
  objectionTo(offeredKey: string): SshError | undefined;
}

const ALGORITHMS_BY_KEY_TYPE = new Map<string, ServerHostKeyAlgorithm[]>([
  ['ssh-ed25519', ['ssh-ed25519']],
  ['ecdsa-sha2-nistp256', ['ecdsa-sha2-nistp256']],
  ['ecdsa-sha2-nistp384', ['ecdsa-sha2-nistp384']],
  ['ecdsa-sha2-nistp521', ['ecdsa-sha2-nistp521']],
  ['ssh-rsa', ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa']],
]);

export function pinnedKeyPolicy(address: string, pinnedKey: string): HostKeyPolicy {
  return {
    algorithms: algorithmsPreferring([pinnedKey]),
    objectionTo(offeredKey) {
      if (offeredKey === pinnedKey) return undefined;
      const message = `${address} shows the host key ${fingerprint(offeredKey)}, but ${fingerprint(pinnedKey)} is on record`;
      return sshError('host-key-changed', message, offeredKey);
    },
  };
}

/** A known_hosts file, read once and never written. */
export class KnownHostsFile {
  private entries: KnownHost[] | undefined;

  constructor(private readonly path: string) {}

  policyFor({ address, port }: Endpoint): HostKeyPolicy {
    const name = knownHostName(address, port);
    const entries = (this.entries ??= this.read()).filter((entry) => appliesTo(entry, name));
    const trusted = entries.filter(({ revoked, key }) => !revoked && ALGORITHMS_BY_KEY_TYPE.has(typeOfKey(key)));
    const removal = `ssh-keygen -R ${quote(name)} -f ${quote(this.path)}`;

    const objectionTo = (offeredKey: string): SshError | undefined => {
      const object = (verb: string, { line }: KnownHost, next: string): SshError => {
        const message = `${name} shows the host key ${fingerprint(offeredKey)}, but ${this.path}:${line} ${verb}`;
        return new SshError('host-key-changed', { message, next }, offeredKey);
      };
      const revocation = entries.find(({ revoked, key }) => revoked && key === offeredKey);
      if (revocation) return object('revokes it', revocation, 'Give the host a new key.');
      if (trusted.some(({ key }) => key === offeredKey)) return undefined;
      const rival = trusted.find(({ key }) => typeOfKey(key) === typeOfKey(offeredKey)) ?? trusted[0];
      return rival && object('has another', rival, `If you know why the key changed, run: ${removal}`);
    };
    return { algorithms: algorithmsPreferring(trusted.map(({ key }) => key)), objectionTo };
  }

  private read(): KnownHost[] {
    try {
      return parseKnownHosts(readFileSync(this.path, 'utf8'));
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
      // To go on would be to trust a key that the file may contradict.
      const message = `Cannot check host keys against ${this.path}: ${messageOf(error)}`;
      throw new SshError('no-ssh', { message, next: 'Make the file readable.' });
    }
  }
}

function algorithmsPreferring(keys: readonly string[]): ServerHostKeyAlgorithm[] {
  const types = new Set([...keys.map(typeOfKey), ...ALGORITHMS_BY_KEY_TYPE.keys()]);
  return [...types].flatMap((type) => ALGORITHMS_BY_KEY_TYPE.get(type) ?? []);
}

/** As `ssh-keygen -l` prints it. */
function fingerprint(key: string): string {
  const blob = Buffer.from(key.split(' ')[1] ?? '', 'base64');
  return `SHA256:${createHash('sha256').update(blob).digest('base64').replace(/=+$/, '')}`;
}
