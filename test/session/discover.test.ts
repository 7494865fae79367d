import { describe, expect, it } from 'vitest';
import { findClusterCopy } from '../../src/session/coordination/discover.js';
import { emptyRecord } from '../../src/state/store.js';

const MASTER = { ca: 'ca', apiServer: { address: '192.0.2.11', port: 6443, version: 'v1.34.3' } };

function discover(facts: object, readState: () => Promise<object>) {
  const connections = {
    targets: { of: (address) => address, pins: new Map() },
    clients: { connect: async () => ({ inspect: async () => facts }) },
    clientsFor: () => ({ kube: { coordination: { readState } } }),
  };
  const desired = { hosts: [{ address: '192.0.2.11', role: 'master' }] };
  return findClusterCopy(connections as never, desired as never, emptyRecord('prod'));
}

describe("the search for the cluster's copy of the record", () => {
  const apiError = () => Promise.reject(new Error('etcdserver: request timed out'));

  it('returns the copy that a listed master has', async () => {
    expect(await discover(MASTER, async () => ({ value: 'the copy' }))).toBe('the copy');
  });

  it('finds none on a blank host', async () => {
    expect(await discover({}, apiError)).toBeUndefined();
  });

  it('does not take an API error for a missing copy', async () => {
    await expect(discover(MASTER, apiError)).rejects.toMatchObject({
      problem: {
        code: 'unrecorded-cluster',
        message: expect.stringContaining('192.0.2.11: etcdserver: request timed out'),
      },
    });
  });
});
