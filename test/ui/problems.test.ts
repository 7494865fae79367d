import { expect, it } from 'vitest';
import { muster } from '../../src/model/advice.js';
import { renderBlocked } from '../../src/ui/problems.js';
import { PLAIN } from '../../src/ui/terminal.js';

const swap = { code: 'swap', message: 'Swap is on.', next: 'Turn it off.' } as const;
const [w1, w2] = [1, 2].map((n) => ({ host: `192.0.2.2${n}`, name: `w${n}` }));
const render = (...blocked) => renderBlocked(blocked, PLAIN, 80).split('\n');

it('heads a host by its name, or by its address if it has none', () => {
  expect(render({ ...swap, ...w1 })[0]).toBe('✗ w1  192.0.2.21  blocked');
  expect(render({ ...swap, host: w1.host })[0]).toBe('✗ 192.0.2.21  blocked');
});

it('prints a shared problem once', () => {
  expect(render({ ...swap, ...w1 }, { ...swap, ...w2 })).toEqual([
    '✗ w1 and w2  blocked',
    '    Swap is on.',
    '    Turn it off.',
  ]);
});

it("keeps each host's own advice", () => {
  const lines = render(...[w1, w2].map((host) => ({ ...swap, ...host, next: muster('node remove', host.name) })));
  expect(lines).toEqual(expect.arrayContaining(['    muster node remove w1', '    muster node remove w2']));
});

it("puts the whole cluster's problem first, and names no host for it", () => {
  const noQuorum = { code: 'no-quorum', message: 'etcd has no quorum.', next: 'Start a master.', wholeCluster: true };
  expect(render({ ...swap, ...w1 }, { ...noQuorum, ...w1 }).slice(0, 4)).toEqual([
    '✗ the whole cluster  blocked',
    '    etcd has no quorum.',
    '    Start a master.',
    '✗ w1  192.0.2.21  blocked',
  ]);
});
