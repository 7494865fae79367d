import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf } from '../../model/problem.js';
import { SshError } from '../../model/shell.js';
import { shellQuote } from '../../util/shell-quote.js';
import type { Route } from '../config/route.js';
import { sshError } from '../failures.js';
import { appliesTo, type KnownHost, knownHostName, parseKnownHosts, typeOfKey } from './known-hosts.js';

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

function pinnedKeyPolicy(address: string, pinnedKey: string): HostKeyPolicy {
  return {
    algorithms: algorithmsPreferring([pinnedKey]),
    objectionTo(offeredKey) {
      if (offeredKey === pinnedKey) return undefined;
      const message = `${address} shows the host key ${fingerprint(offeredKey)}, but ${fingerprint(pinnedKey)} is on record`;
      return sshError('host-key-changed', message, offeredKey);
    },
  };
}

type Entry = KnownHost & { readonly path: string };

/** The operator's known_hosts files, each read once and never written. */
export class KnownHosts {
  private readonly files = new Map<string, Entry[]>();

  constructor(private readonly strict: boolean) {}

  isStrictFor(route: Route): boolean {
    return this.strict || route.strictHostKeys;
  }

  lists(route: Route): boolean {
    return this.entriesFor(route).length > 0;
  }

  policyFor(route: Route, pinnedKey: string | undefined): HostKeyPolicy {
    if (pinnedKey !== undefined) return pinnedKeyPolicy(route.address, pinnedKey);
    const name = nameOf(route);
    const entries = this.entriesFor(route);
    const trusted = entries.filter(({ revoked, key }) => !revoked && ALGORITHMS_BY_KEY_TYPE.has(typeOfKey(key)));

    const objectionTo = (offeredKey: string): SshError | undefined => {
      const object = (why: string, next: string): SshError => {
        const message = `${name} shows the host key ${fingerprint(offeredKey)}, but ${why}`;
        return new SshError('host-key-changed', { message, next }, offeredKey);
      };
      const revocation = entries.find(({ revoked, key }) => revoked && key === offeredKey);
      if (revocation) return object(`${revocation.path}:${revocation.line} revokes it`, 'Give the host a new key.');
      if (trusted.some(({ key }) => key === offeredKey)) return undefined;
      const rival = trusted.find(({ key }) => typeOfKey(key) === typeOfKey(offeredKey)) ?? trusted[0];
      if (rival) {
        const removal = `ssh-keygen -R ${shellQuote(name)} -f ${shellQuote(rival.path)}`;
        return object(`${rival.path}:${rival.line} has another`, `If you know why the key changed, run: ${removal}`);
      }
      if (!this.isStrictFor(route)) return undefined;
      const next = "Check the fingerprint on the machine's console, then add the key to known_hosts.";
      return object('it is neither on record nor in known_hosts, and host keys are checked strictly', next);
    };
    return { algorithms: algorithmsPreferring(trusted.map(({ key }) => key)), objectionTo };
  }

  private entriesFor(route: Route): Entry[] {
    const name = nameOf(route);
    return route.knownHostsFiles.flatMap((path) => {
      const entries = this.files.get(path) ?? readEntries(path);
      this.files.set(path, entries);
      return entries.filter((entry) => appliesTo(entry, name));
    });
  }
}

function nameOf({ hostKeyAlias, hostName, port }: Route): string {
  return hostKeyAlias?.toLowerCase() ?? knownHostName(hostName, port);
}

function readEntries(path: string): Entry[] {
  try {
    return parseKnownHosts(readFileSync(path, 'utf8')).map((entry) => ({ ...entry, path }));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    // To go on would be to trust a key that the file may contradict.
    const message = `Cannot check host keys against ${path}: ${messageOf(error)}`;
    throw new SshError('no-ssh', { message, next: 'Make the file readable.' });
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
