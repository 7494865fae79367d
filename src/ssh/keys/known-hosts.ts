import { createHmac } from 'node:crypto';
import { DEFAULT_PORT } from '../../model/login.js';
import { matchesList } from '../config/patterns.js';

export interface KnownHost {
  readonly line: number;
  readonly revoked: boolean;
  /** In lower case, or else one hashed name. */
  readonly patterns: readonly string[];
  /** `ssh-ed25519 AAAA…` */
  readonly key: string;
}

const HASHED = '|1|';

/** Reads the format of sshd(8). Like OpenSSH it skips what it cannot read; it also skips certificate authorities. */
export function parseKnownHosts(text: string): KnownHost[] {
  return text.split('\n').flatMap((content, index) => {
    const fields = content.trim().split(/[ \t]+/);
    const revoked = fields[0] === '@revoked';
    const [hosts = '', type = '', base64 = ''] = fields.slice(revoked ? 1 : 0);
    const blob = Buffer.from(base64, 'base64');
    const key = formatKey(blob);
    if (/^[#@]/.test(hosts) || type === '' || typeOfKey(key) !== type) return [];
    const patterns = hosts.startsWith(HASHED) ? [hosts] : hosts.toLowerCase().split(',');
    return [{ line: index + 1, revoked, patterns, key }];
  });
}

/** A key in the protocol's encoding, which begins with its type, as known_hosts writes it. */
export function formatKey(blob: Buffer): string {
  const type = blob.length < 4 ? '' : blob.toString('latin1', 4, 4 + blob.readUInt32BE(0));
  return `${type} ${blob.toString('base64')}`;
}

export function typeOfKey(key: string): string {
  return key.split(' ', 1)[0] ?? '';
}

export function knownHostName(address: string, port: number): string {
  return (port === DEFAULT_PORT ? address : `[${address}]:${port}`).toLowerCase();
}

export function appliesTo({ patterns }: KnownHost, name: string): boolean {
  const [first = ''] = patterns;
  return first.startsWith(HASHED) ? matchesHash(first, name) : matchesList(patterns, name);
}

function matchesHash(pattern: string, name: string): boolean {
  const [salt = '', hash] = pattern.slice(HASHED.length).split('|');
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
}
