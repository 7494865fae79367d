import { describe, expect, it } from 'vitest';
import { deliver } from '../../src/apply/deliver.js';

const tick = () => new Promise(setImmediate);
const ticks = async (count: number) => {
  while (count-- > 0) await tick();
};
const NEVER = new Promise<never>(() => {});

/** Delivers a large file that all hosts share, and a small one of each host's own. */
function startRun({ isTemporary = false, size = 1e7, settings = {}, blocks = false, uploading = {} } = {}) {
  let now = 0;
  const clock = { now: () => now, sleep: (ms: number) => tick().then(() => void (now += ms / 20)) };
  const [lenders, has, sent, loans] = [new Map(), new Map<string, Set<string>>(), [], []];

  async function deliverTo(name: string, turnComes: Promise<unknown> = Promise.resolve()) {
    const own = new Set<string>();
    const files = [
      { path: 'rendered', size: 10, mode: 0o600, sha256: name },
      { path: 'large', size, mode: 0o755, sha256: 'shared' },
    ];
    async function borrow(lender, loan) {
      await ticks(5);
      if (blocks) throw new Error('It cannot connect.');
      loans.push(`${lender.name} to ${name}`);
      const arrived = loan.files.map(({ path }) => path).filter((path) => lender.own.has(path));
      for (const path of arrived) own.add(path);
      return new Set(arrived);
    }
    async function upload(except: Set<string>) {
      await (uploading[name]?.() ?? ticks(5));
      for (const { path } of files.filter(({ path }) => !except.has(path))) {
        own.add(path);
        if (path === 'large') sent.push(name);
      }
    }
    const machine = { relay: { name, own, borrow }, shell: {} };
    const context = {
      ...{ lenders, label: { name, host: name }, record: { hosts: new Map() }, progress() {}, log() {} },
      ...{ clients: { clock }, session: { desired: { settings } }, awaitTurn: () => turnComes },
    };
    await deliver({ machine, folder: '/files', files, isTemporary, upload } as never, context as never);
    has.set(name, new Set(own));
    if (isTemporary) own.clear();
  }

  async function deliverToAll(names: string[]) {
    await Promise.all(names.map((name) => deliverTo(name)));
    for (const name of names) expect([...has.get(name)].sort()).toEqual(['large', 'rendered']);
  }
  return { deliverTo, deliverToAll, sent, loans };
}

const hosts = (count: number) => Array.from({ length: count }, (_, index) => `h${index + 1}`);

describe('files that many hosts need', () => {
  it.each([false, true])('are sent once, and passed on by several hosts (temporary: %s)', async (isTemporary) => {
    const { deliverToAll, sent, loans } = startRun({ isTemporary });
    await deliverToAll(hosts(20));
    expect(sent).toEqual(['h1']);
    expect(new Set(loans.map((loan) => loan.split(' ')[0])).size).toBeGreaterThan(2);
  });

  it.each([
    [false, ['h1']],
    [true, ['h1', 'late']],
  ])('reach a host that comes late from one that still has them (temporary: %s)', async (isTemporary, expected) => {
    const { deliverToAll, sent } = startRun({ isTemporary });
    await deliverToAll(hosts(3));
    await deliverToAll(['late']);
    expect(sent).toEqual(expected);
  });

  it('go first to the host whose turn it is, which passes them on once before it installs', async () => {
    const { deliverTo, sent, loans } = startRun({ isTemporary: true });
    const others = ['h2', 'h3', 'h4'].map((name) => deliverTo(name, NEVER));
    await ticks(20);
    await Promise.all([deliverTo('h1'), ...others]);
    expect(sent).toEqual(['h1']);
    expect(loans.filter((loan) => loan.startsWith('h1 '))).toHaveLength(1);
  });

  it('go to another host if the step before it ends without them', async () => {
    const { deliverTo, sent } = startRun();
    await deliverTo('h2', ticks(20));
    expect(sent).toEqual(['h2']);
  });

  it.each([
    ['they are small', { size: 1e6 }],
    ['relayFiles is off', { settings: { relayFiles: false } }],
    ['the hosts cannot reach each other', { blocks: true }],
  ])('are sent to each if %s', async (_, options) => {
    const { deliverToAll, sent, loans } = startRun(options);
    await deliverToAll(hosts(8));
    expect([sent.sort(), loans]).toEqual([hosts(8), []]);
  });

  it.each([
    ['fails', () => Promise.reject(new Error('disk full'))],
    ['freezes', () => NEVER],
  ])('go to another host first if the first one %s', async (_, h1) => {
    const { deliverTo, deliverToAll, sent } = startRun({ uploading: { h1 } });
    deliverTo('h1').catch(() => {});
    await deliverToAll(['h2', 'h3', 'h4']);
    expect(sent).toHaveLength(1);
  });
});
