import { describe, expect, it } from 'vitest';
import { addonDigest } from '../../../src/model/addon.js';
import { wantedAddons } from '../../../src/model/network.js';
import { scenarioOf } from '../scenario.js';

const chart = (name, more = {}) => ({
  name,
  kind: 'chart',
  namespace: 'default',
  source: { from: 'path', path: `/${name}`, sha256: 'a' },
  ...more,
});
const flannel = { network: { name: 'flannel' } };
const lacksNetwork = { ready: false, lacksNetwork: true };

/** The plan for the settings `is`, on a cluster where `was` has been installed. */
function planOf({ was = {}, is = was, entry = {}, facts = {}, ...scenario }) {
  const { desired } = scenarioOf({ file: 'm1', settings: { more: was } }).input;
  const addons = wantedAddons(desired).map((addon) => ({
    ...addon,
    digest: addonDigest(addon, 'ours'),
    phase: 'ready',
    objects: [],
    ...entry,
  }));
  const { input, plan } = scenarioOf({ cluster: 'm1 w1', record: { addons }, settings: { more: is }, ...scenario });
  const { steps, blocked } = plan({
    ...input,
    observed: { ...input.observed, addons: { byName: new Map(Object.entries(facts)), lacksDns: false } },
  });
  const label = (step) => `${step.kind} ${step.addon ?? step.name}`;
  const after = (text) => steps.find((step) => label(step) === text).after.map((id) => label(steps[id - 1]));
  return { all: steps, steps: steps.map(label), after, codes: blocked.map(({ code }) => code) };
}

describe('a plan with add-ons', () => {
  it.each([
    ['the only add-on, and a pod network', ['cni'], true, ['init m1']],
    ['the only add-on, and no pod network', ['cni'], false, ['init m1', 'join w1']],
    ['a pod network, and one of several', ['cni', 'other'], true, ['init m1', 'join w1']],
  ])('starts beside the joins only as the whole network: %s', (_, names, bringsNetwork, follows) => {
    const addons = names.map((name) => chart(name, { kind: 'manifest' }));
    const { steps, after } = planOf({ cluster: '', file: 'm1 w1', is: { addons }, facts: { cni: { bringsNetwork } } });
    expect(after('install-addon cni')).toEqual(follows);
    expect(steps.at(-1)).toBe('await-network m1');
  });

  it('applies the network after the first master alone, and the rest once it works', () => {
    const { all, steps, after } = planOf({
      cluster: '',
      file: 'm1 w1',
      is: { ...flannel, addons: [chart('a', { values: { key: 'hunter2' } }), chart('b')] },
    });
    expect(steps).toEqual([
      'init m1',
      'join w1',
      'install-addon flannel',
      'await-network m1',
      'install-addon a',
      'install-addon b',
    ]);
    expect(after('install-addon flannel')).toEqual(['init m1']);
    expect(after('await-network m1')).toEqual(['init m1', 'join w1', 'install-addon flannel']);
    expect(after('install-addon b')).toContain('install-addon a');
    expect(JSON.stringify(all)).not.toContain('hunter2');
  });

  const both = { addons: [chart('a'), chart('b')] };
  it.each([
    ['nothing when all is installed', { was: { ...flannel, ...both } }, []],
    [
      'nothing for a checkout in another place',
      {
        was: { addons: [chart('a')] },
        is: { addons: [chart('a', { source: { from: 'path', path: '/x', sha256: 'a' } })] },
      },
      [],
    ],
    ['new values', { was: both, is: { addons: [chart('a'), chart('b', { values: { x: 1 } })] } }, ['install-addon b']],
    ['a repair', { was: both, facts: { a: { drift: 'its release is gone' } } }, ['install-addon a']],
    ['the rest of an install', { was: { addons: [chart('a')] }, entry: { phase: 'installing' } }, ['install-addon a']],
    ['the rest of a wait', { was: flannel, entry: { phase: 'applied' } }, ['await-network m1']],
    [
      'removals first, last first',
      { was: both, is: { addons: [chart('c')] } },
      ['uninstall-addon b', 'uninstall-addon a', 'install-addon c'],
    ],
    [
      'a move to another namespace',
      { was: { addons: [chart('a')] }, is: { addons: [chart('a', { namespace: 'x' })] } },
      ['uninstall-addon a', 'install-addon a'],
    ],
    ['a wait for a new worker', { was: flannel, file: 'm1 w1 w2' }, ['join w2', 'await-network m1']],
    [
      'a network for Nodes that have none',
      { is: flannel, nodes: { m1: lacksNetwork, w1: lacksNetwork } },
      ['install-addon flannel', 'await-network m1'],
    ],
    [
      'no endless wait for add-ons that bring no network',
      { was: both, nodes: { m1: lacksNetwork, w1: lacksNetwork } },
      [],
    ],
    [
      'a wait for add-ons that bring one',
      { was: both, entry: { bringsNetwork: true }, nodes: { w1: lacksNetwork } },
      ['await-network m1'],
    ],
  ])('has %s', (_, scenario, steps) => expect(planOf(scenario)).toMatchObject({ steps, codes: [] }));

  it('does not wait for a dead worker', () => {
    const { all } = planOf({ was: flannel, entry: { phase: 'applied' }, hosts: { w1: 'dead' } });
    expect(all.at(-1).nodes).toEqual([all.at(-1).host]);
  });

  const teammate = { addedBy: { who: 'other', folder: 'theirs', at: 'noon' } };
  it.each([
    ['another network', { was: flannel, is: { network: { name: 'calico' } } }, 'network-change'],
    ['no network', { was: flannel, is: {} }, 'network-change'],
    ['a second network', { is: flannel }, 'network-change'],
    [
      'a leap of Cilium',
      {
        was: { network: { name: 'cilium', version: '1.18.0' } },
        is: { network: { name: 'cilium', version: '1.20.0' } },
      },
      'network-change',
    ],
    [
      "a file without a teammate's add-on",
      { was: { addons: [chart('a')] }, is: {}, entry: teammate },
      'added-by-teammate',
    ],
  ])('is refused whole for %s', (_, scenario, code) => {
    expect(planOf({ ...scenario, file: 'm1 w1 w2' })).toMatchObject({ steps: [], codes: [code] });
  });

  it('leaves out a refused add-on and those after it, and still joins hosts', () => {
    const facts = { a: { problem: { code: 'not-our-object', message: '', next: '' } } };
    expect(planOf({ is: both, facts, file: 'm1 w1 w2' })).toMatchObject({
      steps: ['join w2'],
      codes: ['not-our-object', 'addon-waits'],
    });
  });
});
