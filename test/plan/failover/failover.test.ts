import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { powerOff } from '../../../src/apply/steps/failover/power-off.js';
import { chooseFailover, noteFailures } from '../../../src/plan/failover/failover.js';
import { addressOf } from '../scenario-hosts.js';
import { readScenario } from '../scenario.js';

const { input: base } = readScenario(join(import.meta.dirname, 'dead-worker.yaml'));
const failover = { enabled: true, periodMs: 60_000, maxUnhealthy: 1, powerOffCommand: 'off' };
const desired = { ...base.desired, settings: { ...base.desired.settings, failover } };
const ago = (seconds: number) => new Date(base.observed.at - seconds * 1000).toISOString();

function situationOf(recordSeconds: number, leaseSeconds: number) {
  const host = { ...base.record.hosts.get(addressOf('w1')), failure: { since: ago(recordSeconds) } };
  const lease = { stamp: 'stamp', ageMs: leaseSeconds * 1000 };
  const nodes = base.observed.api.nodes.map((node) => (node.name === 'w1' ? { ...node, lease } : node));
  return {
    ...base,
    desired,
    record: { ...base.record, hosts: new Map(base.record.hosts).set(host.address, host) },
    observed: { ...base.observed, api: { ...base.observed.api, nodes } },
  };
}

describe('with a period of a minute', () => {
  it.each([
    [60, 75, 'w1'],
    [600, 60, 'w1'],
    [600, 26, undefined],
    [59, 600, undefined],
  ])('a failure record of %i s and a lease of %i s fail over %s', (record, lease, failed) => {
    expect(chooseFailover(situationOf(record, lease)).failed?.name).toBe(failed);
  });

  it('a failure record starts anew at a renewal that came after it', () => {
    expect(noteFailures(situationOf(600, 26), ago(0)).put).toMatchObject([{ failure: { since: ago(26) } }]);
    expect(noteFailures(situationOf(30, 45), ago(0)).put).toEqual([]);
  });

  describe('a host that may be down on purpose', () => {
    const author = { who: 'ann', folder: 'ann', at: ago(900) };
    const rebooting = (until: number) => ({ reboot: { ...author, named: [], begun: { bootId: 'old', until } } });

    it.each([
      ['is spared in maintenance', { maintenance: author }, undefined],
      ['is spared while it reboots', rebooting(base.observed.at + 1), undefined],
      ['fails over once its time to boot is up', rebooting(base.observed.at), 'w1'],
      ['fails over if its reboot is only due', { reboot: { ...author, named: [] } }, 'w1'],
    ])('%s', (_, fields, failed) => {
      const input = situationOf(600, 600);
      input.record.hosts.set(addressOf('w1'), { ...input.record.hosts.get(addressOf('w1')), ...fields });
      expect(chooseFailover(input).failed?.name).toBe(failed);
      expect(noteFailures(input, ago(0)).put).toMatchObject(failed ? [] : [{ failure: undefined }]);
    });
  });

  it('the power-off step runs no command while the lease is younger', async () => {
    const runLocally = vi.fn();
    const node = async () => ({ lease: { ageMs: 26_000 } });
    const context = { host: { name: 'w1' }, record: {}, session: { desired }, clients: { runLocally }, node };
    await expect(powerOff(context as never)).rejects.toThrow('w1 renewed its lease 26s ago');
    expect(runLocally).not.toHaveBeenCalled();
  });
});
