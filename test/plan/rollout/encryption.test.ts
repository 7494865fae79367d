import { expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
import { ENCRYPTION_CONFIG, ENCRYPTION_FLAG } from '../../../src/model/encryption.js';
import { matchHosts } from '../../../src/plan/inventory/match-hosts.js';
import { healthWarnings } from '../../../src/plan/status/warnings.js';
import { flags } from '../../e2e/rollout/rollouts.js';
import { scenarioOf } from '../scenario.js';

const config = (writes: boolean, keyName = 'k') => ({ flag: ENCRYPTION_CONFIG, config: { keyName, writes } });
const FOUND = {
  off: undefined,
  reads: config(false),
  writes: config(true),
  'other-key': config(true, 'other'),
  lost: { flag: ENCRYPTION_CONFIG },
  theirs: { flag: '/etc/kubernetes/pki/theirs.yaml' },
};

function plan(encryptSecrets: boolean, encryption: string | undefined, modes: string, more = {}) {
  const hosts = modes
    .split(' ')
    .map((mode, index) => [`m${index + 1}`, mode === 'dead' ? mode : { facts: { encryption: FOUND[mode] } }]);
  const { input, plan: planFor } = scenarioOf({
    cluster: 'm1 m2 m3',
    hosts: Object.fromEntries(hosts),
    record: { encryption },
    settings: { more: { encryptSecrets } },
    ...more,
  });
  return planFor(input);
}

const outline = ({ steps }) =>
  steps.map(({ kind, mode, name }) => (mode ? `${name}:${mode}` : kind.split('-')[0])).join(' ');

it.each([
  [true, 'complete', 'writes writes writes', ''],
  [false, undefined, 'off off off', ''],
  [true, undefined, 'reads off off', 'm2:reads m3:reads store m1:writes m2:writes m3:writes rewrite'],
  [true, 'partial', 'writes reads reads', 'store m2:writes m3:writes rewrite'],
  [true, 'partial', 'writes writes writes', 'store rewrite'],
  [true, 'complete', 'writes lost writes', 'm2:reads store m2:writes rewrite'],
  [false, undefined, 'reads off off', 'm1:off'],
  [false, 'partial', 'writes reads reads', 'm1:reads rewrite store m1:off m2:off m3:off'],
  // A record that is older than the encryption.
  [false, undefined, 'writes writes writes', 'm1:reads m2:reads m3:reads rewrite store m1:off m2:off m3:off'],
])('goes to %s from the state %s, with masters at: %s', (wanted, state, modes, expected) => {
  const { steps, blocked } = plan(wanted, state, modes);
  expect(outline({ steps })).toBe(expected);
  expect(blocked).toEqual([]);
  expect(steps.slice(1).filter(({ id, after }) => !after.includes(id - 1))).toEqual([]);
});

it('gives the key again to masters whose manifests an earlier step writes without it', () => {
  const documents = { is: { cluster: { apiServer: flags({ 'event-ttl': '2h' }) } } };
  expect(outline(plan(true, undefined, 'reads reads off', { documents }))).toContain(
    'upload m1:reads m2:reads m3:reads',
  );
});

it.each([
  [true, undefined, 'off off dead', 'Nothing is rolled out while a master is down'],
  [false, 'complete', 'writes writes dead', 'Nothing is rolled out while a master is down'],
  [true, 'complete', 'writes other-key writes', 'different keys'],
  [true, 'complete', 'lost lost lost', 'no master has the key'],
  [true, undefined, 'theirs theirs theirs', 'theirs.yaml'],
])('does not go to %s from the state %s, with masters at: %s', (wanted, state, modes, message) => {
  const { steps, blocked } = plan(wanted, state, modes);
  expect(steps).toEqual([]);
  expect(blocked.map((each) => each.message).join()).toContain(message);
});

it("does not hand encrypted Secrets over to the user's own configuration", () => {
  const settings = {
    kubeadm: { init: {}, join: {}, kubelet: {}, cluster: { apiServer: flags({ [ENCRYPTION_FLAG]: '/own' }) } },
  };
  expect(plan(false, 'complete', 'writes writes writes', { settings })).toMatchObject({
    steps: [],
    blocked: [{ code: 'encryption-key' }],
  });
  expect(plan(false, undefined, 'theirs theirs theirs', { settings })).toMatchObject({ steps: [], blocked: [] });
});

it('has status warn of a master that has lost its key', () => {
  const { input } = scenarioOf({ cluster: 'm1', hosts: { m1: { facts: { encryption: FOUND.lost } } } });
  expect(healthWarnings(input, matchHosts(input)).map(formatText)).toEqual([
    expect.stringContaining(`m1 has lost ${ENCRYPTION_CONFIG}`),
  ]);
});
