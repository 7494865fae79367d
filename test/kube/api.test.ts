import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Api } from '../../src/kube/api.js';
import { hastyClock, LoopbackMaster, NEVER, serve } from './loopback-master.js';

const DOWN =
  'Internal error occurred: failed calling webhook "guard.example.com": failed to call webhook: Post "https://grpc.default.svc:443/?timeout=10s": context deadline exceeded';

async function apiOf(answer: Parameters<typeof serve>[0]) {
  const master = new LoopbackMaster({ 6443: await serve(answer) });
  return new Api(master.shells, master.masters, () => 6443, hastyClock(100));
}

describe('a write to the API', () => {
  it("outwaits a webhook's timeout, names the webhook, and is not repeated", async () => {
    let writes = 0;
    const api = await apiOf(async ({ path }) => {
      if (path === '/readyz') return [200, 'ok'];
      writes++;
      return sleep(10_500, [500, { message: DOWN }]);
    });
    await expect(api.delete('/api/v1/nodes/w1')).rejects.toMatchObject({
      webhook: 'guard.example.com',
      isDown: true,
      message: expect.stringMatching(/guard.example.com does not answer, and so blocks DELETE \/api\/v1\/nodes\/w1/),
    });
    expect(writes).toBe(1);
  });

  it("tells a webhook's denial from its absence", async () => {
    const message = 'admission webhook "guard.example.com" denied the request: not on a Friday';
    const api = await apiOf(async ({ path }) => (path === '/readyz' ? [200, 'ok'] : [400, { message }]));
    await expect(api.delete('/api/v1/nodes/w1')).rejects.toMatchObject({
      isDown: false,
      message: expect.stringMatching(/denied DELETE \S+: not on a Friday/),
    });
  });

  it('is tried again once its server is no longer ready', async () => {
    const script = [[200, 'ok'], NEVER, [500, 'etcd failed'], [200, 'ok'], [200, { kind: 'Status' }]];
    const api = await apiOf(async () => script.shift() as never);
    expect(await api.send('DELETE', '/api/v1/nodes/w1')).toMatchObject({ body: { kind: 'Status' } });
  });
});

describe("a master's own API server", () => {
  it('is asked anew each time whether it is ready', async () => {
    const statuses = [200, 500, 200];
    const api = await apiOf(async () => [statuses.shift(), '']);
    expect([await api.isReady(), await api.isReady(), await api.isReady()]).toEqual([true, false, true]);
  });
});
