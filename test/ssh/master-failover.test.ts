import { expect, it } from 'vitest';
import { MasterFailover } from '../../src/ssh/tunnel/master-failover.js';

function failoverAmong(addresses: string[]) {
  const open = async ({ address }) => {
    await Promise.resolve();
    if (address !== 'up') throw new Error(`${address} did not answer`);
  };
  const masters = () => [addresses.map((address) => ({ address }))];
  return new MasterFailover('etcd', { open }, masters, async (_, { address }) => address);
}

it('fails when no master answers', async () => {
  await expect(failoverAmong(['old']).through(async (route) => route)).rejects.toThrow('old did not answer');
});

it('asks the masters that came on record while it was asking the others', async () => {
  const addresses = ['old'];
  const route = failoverAmong(addresses).through(async (route) => route);
  addresses[0] = 'up';
  expect(await route).toBe('up');
});
