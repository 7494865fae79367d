import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Etcd } from '../../src/etcd/etcd.js';
import { isConnectionFailure } from '../../src/model/no-route.js';
import { hastyClock, LoopbackMaster, NEVER, serve } from '../kube/loopback-master.js';

type State = 'healthy' | 'slow' | 'frozen' | 'leaderless' | 'down';

/** The first member is the one on our master. Member n has the ID n, and its clients use the port n. */
async function etcdOf(states: State[], onProbe: (master: LoopbackMaster) => void = () => {}) {
  const members = states.map((_, index) => ({
    ID: `${index + 1}`,
    name: `m${index + 1}`,
    clientURLs: [`https://127.0.0.1:${index + 1}`],
  }));
  const start = (index: number, onRequest = () => {}) =>
    serve(async ({ path }) => {
      onRequest();
      const state = states[index];
      if (state === 'frozen') return NEVER;
      if (path.endsWith('member/list')) return [200, { members }];
      if (path.endsWith('range')) return state === 'healthy' ? [200, {}] : NEVER;
      const leader = state === 'leaderless' ? undefined : '1';
      return [200, { header: { member_id: members[index].ID }, version: '3.5.16', leader }];
    });
  const ports = { 2379: await start(0) };
  const master = new LoopbackMaster(ports);
  for (const [index, state] of states.entries())
    if (state !== 'down') ports[index + 1] = await start(index, () => onProbe(master));
  return { etcd: new Etcd(master.shells, master.masters, hastyClock(), 1000), ports };
}

const healthOf = ({ members }) =>
  members.map(({ healthy, unknown }) => (healthy ? 'healthy' : unknown ? 'unknown' : 'down')).join(' ');

describe('a view of etcd', () => {
  it.each([
    ['healthy healthy healthy', 'quorum', 'healthy healthy healthy'],
    ['healthy healthy down', 'quorum', 'healthy healthy down'],
    ['healthy healthy leaderless', 'quorum', 'healthy healthy down'],
    ['healthy slow healthy', 'quorum', 'healthy unknown healthy'],
    ['healthy frozen healthy', 'quorum', 'healthy unknown healthy'],
    ['slow', 'slow', 'unknown'],
    ['slow slow down', 'slow', 'unknown unknown down'],
    ['leaderless down down', 'lost', 'down down down'],
    ['leaderless leaderless leaderless', 'lost', 'down down down'],
    ['leaderless frozen frozen', 'lost', 'down unknown unknown'],
  ])('of members that are "%s" says %s', async (states, verdict, health) => {
    const view = await (await etcdOf(states.split(' ') as State[])).etcd.observe();
    expect(view.quorum ? 'quorum' : view.slow ? 'slow' : 'lost').toBe(verdict);
    expect(healthOf(view)).toBe(health);
  });

  it('asks the recorded masters while it lists the members, the first time only', async () => {
    const member = { ID: '1', name: 'm1', clientURLs: ['https://127.0.0.1:2379'] };
    const answer = { members: [member], header: { member_id: '1' }, version: '3.5.16', leader: '1' };
    let paths = [];
    const slowToList = async ({ path }): Promise<[number, unknown]> => {
      if (path.endsWith('list')) await sleep(300);
      paths.push(path);
      return [200, answer];
    };
    const master = new LoopbackMaster({ 2379: await serve(slowToList) });
    const etcd = new Etcd(master.shells, master.masters, hastyClock(), 5000);
    etcd.preconnect();
    for (const listsLast of [true, false]) {
      paths = [];
      expect(healthOf(await etcd.observe())).toBe('healthy');
      expect(paths.at(-1).endsWith('list')).toBe(listsLast);
    }
  });

  it('waits longer for a master that is slow in everything', async () => {
    const member = { ID: '1', name: 'm1', clientURLs: ['https://127.0.0.1:2379'] };
    const answer = { members: [member], header: { member_id: '1' }, version: '3.5.16', leader: '1' };
    const master = new LoopbackMaster({ 2379: await serve(() => sleep(100, [200, answer])) });
    const clock = hastyClock(1);
    const run = master.run.bind(master);
    master.run = (script) => clock.sleep(2000).then(() => run(script));
    expect(healthOf(await new Etcd(master.shells, master.masters, clock, 10).observe())).toBe('healthy');
  });

  it('blames no member when the connection is lost while they are asked', async () => {
    const { etcd } = await etcdOf(['healthy', 'healthy', 'healthy'], (master) => master.cut());
    await expect(etcd.observe()).rejects.toSatisfy(isConnectionFailure);
  });

  it('calls no member down when too few answer for the read that has just succeeded', async () => {
    const { etcd, ports } = await etcdOf(['healthy', 'healthy', 'healthy']);
    delete ports[2];
    delete ports[3];
    expect(healthOf(await etcd.observe())).toBe('healthy unknown unknown');
  });
});
