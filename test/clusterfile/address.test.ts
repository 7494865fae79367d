import { expect, it } from 'vitest';
import { formatEndpoint, inSubnet, parseEndpoint } from '../../src/model/address.js';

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
