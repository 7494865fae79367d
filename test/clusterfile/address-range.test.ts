import fc from 'fast-check';
import { expect, it } from 'vitest';
import { addressesIn, explainBadRange, formatRange, parseRange } from '../../src/clusterfile/address-range.js';
import { formatEndpoint, inSubnet, parseEndpoint } from '../../src/util/address.js';

it.each([
  ['192.0.2.1', '192.0.2.1', undefined],
  ['192.0.2.1:2222', '192.0.2.1', 2222],
  ['2001:DB8:0:0:0:0:0:01', '2001:db8::1', undefined],
  ['[2001:db8::1]', '2001:db8::1', undefined],
  ['[2001:db8::1]:22', '2001:db8::1', 22],
  ['::ffff:192.0.2.1', '192.0.2.1', undefined],
  ['M1.Example.COM.:22', 'm1.example.com', 22],
])('reads %s', (text, address, port) => {
  expect(parseEndpoint(text)).toEqual({ address, port });
  expect(parseEndpoint(formatEndpoint(address, port))).toEqual({ address, port });
});

it.each([
  ...['', '-oProxyCommand', 'a b', 'a;b', '$(a)', 'a\n', 'a\u001b', 'root@a', 'a..b', 'a'.repeat(64), 'fe80::1%eth0'],
  ...[
    '192.0.2.01',
    '192.0.2',
    '192.0.2.256',
    '192.0.2.1O',
    '0x7f',
    '3221225985',
    '192.0.2.1-192.0.2.2',
    '192.0.2.0/24',
  ],
  ...['192.0.2.1:0', '192.0.2.1:65536', '192.0.2.1:', '[192.0.2.1]:22'],
])('refuses %j', (text) => {
  expect(parseEndpoint(text)).toBeUndefined();
});

it.each([
  ['192.0.2.127', '192.0.2.0/25', true],
  ['192.0.2.128', '192.0.2.0/25', false],
  ['192.0.2.1', '192.0.2.77/24', true],
  ['2001:db8::1', '2001:db8::/32', true],
  ['192.0.2.1', '::/0', false],
  ['m1.example.com', '0.0.0.0/0', false],
  ['192.0.2.1', '192.0.2.0/33', false],
])('%s in %s: %s', (ip, cidr, expected) => {
  expect(inSubnet(ip, cidr)).toBe(expected);
});

it('explains any entry that it refuses, and reads the rest as they are written back', () => {
  const scrap = fc.constantFrom(...'192.0.2. 1 255 256 0 . - : :: :22 [ ] /24 ffff M1 _ % , ; \n é'.split(' '), ' ');
  const part = fc.oneof(scrap, scrap, fc.ipV4(), fc.ipV6());
  const range = fc.tuple(fc.nat(300), fc.nat(300)).map(([from, to]) => `192.0.2.${from}-192.0.2.${to}`);
  const entry = fc.array(fc.oneof(part, range), { maxLength: 4 }).map((parts) => parts.join(''));
  const property = fc.property(entry, (text) => {
    const read = parseRange(text);
    if (read === undefined) return void expect(explainBadRange(text)).toMatch(/^[ -~]+\.$/);
    expect(parseRange(formatRange(read))).toEqual(read);
    for (const address of addressesIn({ ...read, count: Math.min(read.count, 3) })) {
      expect(address).toMatch(/^[\w:][\w.:-]*$/);
      expect(parseEndpoint(address)).toEqual({ address });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
