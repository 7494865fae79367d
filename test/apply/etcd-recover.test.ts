import { describe, expect, it, vi } from 'vitest';
import { recoverEtcd } from '../../src/apply/steps/etcd/recover.js';
import { SshError } from '../../src/model/shell.js';
import { NoRoute } from '../../src/ssh/tunnel/master-failover.js';

/** Runs the step up to its first change to the record, which is its point of no return. */
function recoverWith(view, { tool = 'found', pull = { kind: 'present' } } = {}) {
  const store = { record: {}, change: vi.fn().mockRejectedValue(new Error('the recovery has begun')) };
  const context = {
    clients: { etcd: { observe: view } },
    session: { store },
    record: { registry: { domain: 'sealos.hub' } },
    label: { name: 'm1' },
    connect: async () => ({
      etcd: { readImage: async () => 'etcd:3.6.4-0', findTool: async () => tool },
      puller: { listStatic: async () => ['etcd:3.6.4-0'], pull: async () => pull },
    }),
    ...{ assertExpectedMachine: async () => ({}), awaitEarlierJob: vi.fn(), announce: vi.fn() },
  };
  return recoverEtcd({ host: '192.0.2.11', dead: ['192.0.2.12'] } as never, context as never);
}

const failing = (error: Error) => () => Promise.reject(error);

describe('the last look before a recovery', () => {
  it.each([
    ['reports no quorum', async () => ({ quorum: false })],
    ['is silent on a host that lets us in', failing(new NoRoute('etcd', [new Error('did not answer in time')]))],
  ])('goes on when etcd %s', async (_, view) => {
    await expect(recoverWith(view)).rejects.toThrow('the recovery has begun');
  });

  it.each([
    ['no-restore-tool', { tool: 'none' }],
    ['cannot-pull', { pull: { kind: 'missing' } }],
  ])('stops with %s when it could not finish', async (code, host) => {
    await expect(recoverWith(async () => ({ quorum: false }), host)).rejects.toMatchObject({ problem: { code } });
  });

  it('stops when the quorum is back', async () => {
    await expect(recoverWith(async () => ({ quorum: true }))).rejects.toThrow('has its quorum back');
  });

  it.each([
    ['the connection is lost', new NoRoute('etcd', [new SshError('disconnected', { message: 'lost', next: '' })])],
    ['etcd answers with an error', new Error('too many requests')],
  ])('stops when %s, which says nothing about the quorum', async (_, error) => {
    await expect(recoverWith(failing(error))).rejects.toBe(error);
  });
});
