import { deepEqual } from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Pax } from 'tar';
import { explainBadRange, formatRange, hostsOfSubnet, parseRange } from '../../src/clusterfile/address-range.js';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { appliesTo, formatKey, parseKnownHosts } from '../../src/ssh/keys/known-hosts.js';
import { renderTemplate } from '../../src/template/render.js';
import { flattenTars, hardlink, symlink, tar } from '../../test/image/tars.js';
import { corpus } from '../../test/template/corpus.js';

export interface Target {
  readonly samples: readonly string[];
  readonly tokens: readonly string[];
  /** May refuse its input with an error that is meant for the operator, and with no other. */
  read(input: string, scratch: string): unknown;
}

const EXAMPLES = join(import.meta.dirname, '../../examples');
const KEY = formatKey(Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${'k'.repeat(32)}`));
const words = (text: string) => [...text.split(' '), ' ', '\n'];

export const targets: Record<string, Target> = {
  addresses: {
    samples: words('192.0.2.1 192.0.2.1-192.0.2.9:22 [2001:db8::1]:22 ::ffff:192.0.2.1 a-1.example.:22 192.0.2.0/24'),
    tokens: words('. : :: - / [ ] % 0 255 256 65536 0x1 é'),
    read(input) {
      hostsOfSubnet(input);
      const range = parseRange(input);
      if (range) deepEqual({ port: undefined, ...parseRange(formatRange(range)) }, { port: undefined, ...range });
      else explainBadRange(input);
    },
  },

  clusterfile: {
    samples: readdirSync(EXAMPLES)
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => readFileSync(join(EXAMPLES, name), 'utf8').replace(/^\s*#.*\n/gm, '')),
    tokens: words('--- - : , [ ] { } &a *a <<: !!set ? | > " \' # {{ }} \t __proto__ constructor null 1e999 \r'),
    read: (input) => parseClusterfile(input, 'Clusterfile'),
  },

  templates: {
    samples: corpus.cases.map(({ template }) => template),
    tokens: words(
      '{{ }} {{- -}} ( ) | . $ := " ` \\ /* */ {{end}} {{else}} 999999999 -1 1e308 .constructor .__proto__',
    ),
    read: (input) => renderTemplate(input, corpus.nested, { name: 'fuzz' }),
  },

  'known-hosts': {
    samples: [`a,[b]:2222,!c,*.d? ${KEY} comment\n`, `@revoked * ${KEY}\n`, `|1|c2FsdA==|aGFzaA== ${KEY}\n`],
    tokens: words('* ? ! , | |1| @ # = AAAA //// \t'),
    read: (input) => parseKnownHosts(input).filter((entry) => appliesTo(entry, `${'a'.repeat(250)}.d1`)),
  },

  layers: {
    samples: [
      tar([
        ['a/b', 'text'],
        ['l', symlink('a')],
        ['l/c', ''],
        ['h', hardlink('a/b')],
      ]),
      tar([
        ['d', { type: 'Directory' }],
        ['.wh.d', ''],
        ['d/.wh..wh..opq', ''],
        ['up', symlink('../..')],
      ]),
      Buffer.concat([new Pax({ path: 'long/name', linkpath: '/a', size: 0 }).encode(), tar([['x', symlink('y')]])]),
    ].map((bytes) =>
      bytes
        .toString('latin1')
        .slice(0, -1024)
        .replace(/\0{8,}/g, (zeros) => `«${zeros.length}»`),
    ),
    tokens: words('/ ../ ./ .wh. 7777777 x g L K 1 2 5 6 \0 \xff'),
    async read(input, scratch) {
      const folder = join(scratch, 'layers');
      try {
        // Twice, so that the second meets what the first has made.
        await flattenTars(join(folder, 'cache'), [asTar(input), Buffer.concat([asTar(input), Buffer.alloc(512)])]);
      } finally {
        deepEqual(readdirSync(folder), ['cache']);
        rmSync(folder, { recursive: true });
      }
    },
  },
};

/** Runs of zeros are written short, so that edits fall on fields. Checksums are mended, so that edits get past them. */
function asTar(input: string): Buffer {
  const bytes = Buffer.from(
    input.replace(/«(\d{1,3})»/g, (_, length) => '\0'.repeat(length)).slice(0, 4_000_000) + '\0'.repeat(1024),
    'latin1',
  );
  for (let at = 0; at + 512 <= bytes.length; at += 512) {
    const block = bytes.subarray(at, at + 512);
    if (block.toString('latin1', 257, 262) !== 'ustar') continue;
    const sum = block.fill(' ', 148, 156).reduce((total, byte) => total + byte, 0);
    block.write(`${sum.toString(8).padStart(6, '0')}\0`, 148, 'latin1');
  }
  return bytes;
}
