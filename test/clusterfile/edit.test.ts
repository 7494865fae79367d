import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { withHostReplaced, withoutHosts } from '../../src/clusterfile/edit/remove-hosts.js';
import { addressesOf, clusterOf, MASTER, PATH, withGroups } from './samples.js';

/** A file whose workers' `ips:` is followed by this text. */
const workers = (ips: string) => `${withGroups(MASTER, '- roles: [node]')}    ips:${ips}\n# the end\n`;

describe('removing hosts', () => {
  it.each([
    [' [a, b, c]', ['a'], ' [b, c]'],
    [' [ a,b,c ] # kept', ['b'], ' [ a,c ] # kept'],
    [' [ a, b, c ]', ['b', 'c'], ' [ a ]'],
    [' [\n      a, # one\n      b # two\n    ]', ['b'], ' [\n      a # one\n    ]'],
    [' [\n      a, # one\n      b, # two\n    ]', ['a'], ' [\n      b, # two\n    ]'],
    ['\n    # above\n    - a # one\n    - "b:22" # two', ['A'], '\n    # above\n    - "b:22" # two'],
    [' [192.0.2.5-192.0.2.9]', ['192.0.2.6'], ' [192.0.2.5, 192.0.2.7-192.0.2.9]'],
    [' 192.0.2.5-192.0.2.7', ['192.0.2.6'], ' [192.0.2.5, 192.0.2.7]'],
    ["\n    - '192.0.2.5-192.0.2.7:23' # rack", ['192.0.2.6'], "\n    - '192.0.2.5:23' # rack\n    - '192.0.2.7:23'"],
    [' [a]', ['absent'], ' [a]'],
  ])('%j without %j', (before, addresses, after) => {
    expect(withoutHosts(workers(before), PATH, addresses)).toBe(workers(after));
  });

  it('drops an emptied group with its login, and keeps the comments around it', () => {
    const group = ['- ips: [w1]', '  roles: [node]', '  ssh:', '    pkData: |', '      KEY', '    passwd: x # old'];
    const text = withGroups('# before', ...group, '  # after', MASTER);
    expect(withoutHosts(text, PATH, ['w1'])).toBe(withGroups('# before', '  # after', MASTER));
  });

  it('keeps a file in JSON valid as JSON', () => {
    const json = (ips: string) => JSON.stringify(parse(workers(ips)), null, 2);
    expect(withoutHosts(json(' [a, b, c]'), PATH, ['b', 'c'])).toBe(json(' [a]'));
    expect(JSON.parse(withoutHosts(json(' [a]'), PATH, ['a']))).toEqual(parse(withGroups(MASTER)));
  });

  it('refuses to remove the last master', () => {
    expect(() => withoutHosts(workers(' [a]'), PATH, ['192.0.2.1'])).toThrow('no master would be left');
  });

  it('refuses to drop a login that another group shares', () => {
    const text = withGroups('- {ips: [a], roles: [node], ssh: &s {user: x}}', '- {ips: [b], roles: [master], ssh: *s}');
    expect(() => withoutHosts(text, PATH, ['a'])).toThrow(/Cannot edit .* alias/);
  });
});

describe('replacing a host', () => {
  it.each([
    [' [a:23, b]', 'a', 'c', ' [c:23, b]'],
    [' [a:23]', 'a', 'c:24', ' [c:24]'],
    [' [a]', 'a', 'a:24', ' [a:24]'],
    ['\n    - a:23 # one', 'a', '2001:DB8::1', '\n    - "[2001:db8::1]:23" # one'],
    [' [192.0.2.5-192.0.2.8]', '192.0.2.6', 'c', ' [192.0.2.5, c, 192.0.2.7-192.0.2.8]'],
    [' [c]', 'a', 'c', ' [c]'],
  ])('%j with %s replaced by %s', (before, address, replacement, after) => {
    expect(withHostReplaced(workers(before), PATH, address, replacement)).toBe(workers(after));
  });

  it.each([
    ['a', 'b', 'already lists b'],
    ['x', 'y', 'does not list x'],
    ['a', 'c]\n', 'is not an address'],
  ])('refuses %s by %j', (address, replacement, reason) => {
    expect(() => withHostReplaced(workers(' [a, b]'), PATH, address, replacement)).toThrow(reason);
  });
});

describe('in any layout', () => {
  const layouts: ((ips: string[]) => string[])[] = [
    (ips) => [`- {roles: [node], ips: [${ips.join(',')}]}`],
    (ips) => ['- roles: [node]', '  ips:', ...ips.map((ip) => `    - ${ip} # host`)],
    (ips) => ['-', '  ips: [', ...ips.map((ip) => `    "${ip}",`), '   ]', '  roles:', '  - node'],
    (ips) => [`- ips: [ ${ips.join(',\n       ')} ]`, '  roles: [node]', '  ssh:', '    passwd:'],
    (ips) => [`- ips: [ ${ips.join('\n       , ')} ]`, '  roles: [node]', '  ssh:', '    pkData: |', '      KEY'],
  ];
  const entry = fc.record({ size: fc.integer({ min: 1, max: 4 }), port: fc.constantFrom('', ':23') });
  const group = fc.record({
    layout: fc.constantFrom(...layouts),
    entries: fc.array(entry, { minLength: 1, maxLength: 4 }),
  });
  const file = fc
    .tuple(fc.array(group, { minLength: 1, maxLength: 4 }), fc.constantFrom('\n', '\r\n', '\r'), fc.boolean())
    .map(([groups, lineBreak, endsInBreak]) => {
      let next = 2;
      const lines = groups.flatMap(({ layout, entries }) => {
        const ips = entries.map(({ size, port }) => {
          const first = (next += size) - size;
          return `192.0.2.${first}${size > 1 ? `-192.0.2.${next - 1}` : ''}${port}`;
        });
        return ['# kept', ...layout(ips)];
      });
      const text = withGroups(MASTER, ...lines).replaceAll('\n', lineBreak);
      return endsInBreak ? text : text.trimEnd();
    });
  const fileAndHosts = file.chain((text) =>
    fc.tuple(fc.constant(text), fc.shuffledSubarray(addressesOf(text).slice(1), { minLength: 1 })),
  );
  const options = { seed: 1, numRuns: 300 };

  it('removes just the hosts named, and keeps comments and line endings', () => {
    const lineBreaks = (text: string) => new Set(text.match(/\r\n?|\n/g));
    const property = fc.property(fileAndHosts, ([text, gone]) => {
      const edited = withoutHosts(text, PATH, gone);
      expect(clusterOf(edited).hosts).toEqual(clusterOf(text).hosts.filter(({ address }) => !gone.includes(address)));
      expect(edited.match(/# kept/g)).toEqual(text.match(/# kept/g));
      expect(lineBreaks(edited)).toEqual(lineBreaks(text));
    });
    fc.assert(property, options);
  });

  it('gives a replacement the place and the login of the old host', () => {
    const property = fc.property(fileAndHosts, ([text, [old = '']]) => {
      const hosts = clusterOf(text).hosts.map((host) =>
        host.address === old ? { ...host, address: '2001:db8::' } : host,
      );
      expect(clusterOf(withHostReplaced(text, PATH, old, '2001:db8::')).hosts).toEqual(hosts);
    });
    fc.assert(property, options);
  });
});
