import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { appliesTo, knownHostName, parseKnownHosts } from '../../src/ssh/keys/known-hosts.js';

const KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`;
const SEEDED = { seed: 22, numRuns: 500 };

function matches(hosts: string, name: string): boolean {
  return parseKnownHosts(`${hosts} ${KEY}`).some((entry) => appliesTo(entry, name));
}

function textOf(letters: string): fc.Arbitrary<string> {
  return fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 8 });
}

describe('known_hosts', () => {
  it('is read with its line numbers, whatever the spacing', () => {
    expect(parseKnownHosts(`# a ${KEY}\r\n\r\n  A,b\t${KEY} a comment\r\n@revoked * ${KEY}`)).toEqual([
      { line: 3, revoked: false, patterns: ['a', 'b'], key: KEY },
      { line: 4, revoked: true, patterns: ['*'], key: KEY },
    ]);
  });

  it.each([
    `@cert-authority * ${KEY}`,
    `#a ${KEY}`,
    'a',
    'a ssh-ed25519',
    'a ssh-ed25519 ???',
    `a ${KEY.replace('ed25519', 'rsa')}`,
  ])('skips %s', (line) => expect(parseKnownHosts(line)).toEqual([]));

  it.each([
    ['192.0.2.1', '192.0.2.1', 22, true],
    ['192.0.2.1', '192.0.2.10', 22, false],
    ['192.0.2.1', '192.0.2.1', 2222, false],
    ['[192.0.2.1]:2222', '192.0.2.1', 2222, true],
    ['[2001:db8::1]:2222', '2001:DB8::1', 2222, true],
    ['*.example,!db.example', 'web.example', 22, true],
    ['*.example,!db.example', 'db.example', 22, false],
    ['!db.example', 'web.example', 22, false],
    ['node?', 'node12', 22, false],
  ])('%s for %s port %i: %s', (hosts, address, port, expected) => {
    expect(matches(hosts, knownHostName(address, port))).toBe(expected);
  });

  it('matches wildcards as a regular expression would', () => {
    const agrees = (pattern: string, name: string): boolean =>
      matches(pattern, name) === new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name);
    fc.assert(fc.property(textOf('ab*?'), textOf('ab'), agrees), SEEDED);
  });

  it('is not slowed by many wildcards', () => {
    expect(matches(`${'*a'.repeat(100)}b`, 'a'.repeat(250))).toBe(false);
  });

  it('matches a hashed name and no other', () => {
    const salts = fc.uint8Array({ minLength: 20, maxLength: 20 }).map((bytes) => Buffer.from(bytes));
    const property = fc.property(salts, textOf('ab.1'), (salt, name) => {
      const hashed = `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
      return matches(hashed, name) && !matches(hashed, `${name}a`);
    });
    fc.assert(property, SEEDED);
  });

  it('loses no entry to the rubbish around it', () => {
    const word = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('@revoked', '|1|', '|1|a|', '!', KEY));
    const property = fc.property(fc.array(word), (words) => {
      const entries = parseKnownHosts(`${words.join(' ')}\nhost ${KEY}\n${words.join(' ')}`);
      return entries.filter((entry) => appliesTo(entry, 'host')).some(({ patterns }) => patterns[0] === 'host');
    });
    fc.assert(property, SEEDED);
  });
});
