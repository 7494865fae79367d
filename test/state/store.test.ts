import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ClusterFolder } from '../../src/state/folder.js';
import { host, openStore, readRecord, scratch } from './fixtures.js';

async function homeWithTwoHosts(key?: string) {
  const home = scratch();
  const store = await openStore(home, key);
  await store.change({ put: [host(1), host(2)], fields: { kubeconfig: 'secret-kubeconfig' } });
  await store.close();
  return { home, state: join(home, 'prod/state.json'), changes: join(home, 'prod/changes.jsonl') };
}

describe('the record on disk', () => {
  it('is absent, and not empty, before the first change', async () => {
    expect(await readRecord(scratch())).toBeUndefined();
  });

  it('is private, and has its secrets sealed', async () => {
    const { home, state } = await homeWithTwoHosts();
    expect(readFileSync(state, 'utf8')).not.toContain('secret-');
    for (const path of [state, join(home, 'state.key')]) expect(statSync(path).mode & 0o777).toBe(0o600);

    const record = await readRecord(home);
    expect(record).toMatchObject({ name: 'prod', serial: 1, kubeconfig: 'secret-kubeconfig' });
    expect(record.hosts.get('192.0.2.2')).toMatchObject({ ...host(2), addedBy: { who: 'ann@laptop' } });
  });

  it('keeps every awaited change of a run that was killed, and drops a line that was cut off', async () => {
    const { home, changes } = await homeWithTwoHosts();
    const killed = await openStore(home);
    await killed.change({ drop: ['192.0.2.1'], fields: { kubeconfig: undefined } });
    appendFileSync(changes, '{"format":1,"na');
    expect(await readRecord(home)).toMatchObject({ serial: 2, kubeconfig: undefined });

    const next = await openStore(home);
    await next.change({ put: [host(3)] });
    expect([...(await readRecord(home)).hosts.keys()]).toEqual(['192.0.2.2', '192.0.2.3']);
    await next.close();
    expect(existsSync(changes)).toBe(false);
  });

  it('writes one line for a change, whatever the size of the cluster', async () => {
    const { home, state, changes } = await homeWithTwoHosts();
    const store = await openStore(home);
    await Promise.all(Array.from({ length: 200 }, (_, n) => store.change({ put: [host(n + 10)] })));
    const lines = readFileSync(changes, 'utf8').trimEnd().split('\n');
    expect(lines).toHaveLength(200);
    expect(lines.at(-1).length).toBeLessThan(lines[0].length + 20);
    expect(JSON.parse(readFileSync(state, 'utf8')).serial).toBe(1);
    expect((await readRecord(home)).hosts.size).toBe(202);
  });

  it.each([
    ['empty', () => '', 'corrupt-state'],
    ['cut short', (text) => text.slice(0, 200), 'corrupt-state'],
    ['other JSON', () => '{}', 'corrupt-state'],
    ['edited', (text) => text.replace('"w1"', '"w9"'), 'corrupt-state'],
    ['newer', (text) => text.replace('"format": 1', '"format": 2'), 'newer-state'],
  ])('is an error when it is %s', async (_, damage, code) => {
    const { home, state } = await homeWithTwoHosts();
    writeFileSync(state, damage(readFileSync(state, 'utf8')));
    await expect(readRecord(home)).rejects.toMatchObject({ problem: { code } });
  });

  it('is an error when a change is missing from the middle, or the state under them', async () => {
    const { home, state, changes } = await homeWithTwoHosts();
    const store = await openStore(home);
    for (const n of [3, 4]) await store.change({ put: [host(n)] });
    writeFileSync(changes, readFileSync(changes, 'utf8').replace(/^.*\n/, ''));
    await expect(readRecord(home)).rejects.toThrow('does not continue');
    rmSync(state);
    await expect(readRecord(home)).rejects.toThrow('it is missing');
  });

  it('never makes a new key for secrets that another has sealed', async () => {
    const { home } = await homeWithTwoHosts('a passphrase');
    await expect(readRecord(home)).rejects.toMatchObject({ problem: { code: 'no-state-key' } });
    await expect(readRecord(home, 'another')).rejects.toMatchObject({ problem: { code: 'wrong-state-key' } });
    expect(existsSync(join(home, 'state.key'))).toBe(false);
    expect((await readRecord(home, 'a passphrase')).serial).toBe(1);
  });

  it('opens, whole, what format 1 stored', async () => {
    const home = scratch();
    cpSync(join(import.meta.dirname, 'format-1'), home, { recursive: true });
    const record = await readRecord(home, 'format 1');
    expect(record).toMatchObject({ serial: 2, identity: { version: 'v1.34.3' }, kubeconfig: 'secret-kubeconfig' });
    expect([...record.hosts.values()]).toMatchObject([host(1), host(2, { phase: 'tombstone' })]);

    const runs = await new ClusterFolder({ path: home }, 'prod').readRuns(10);
    expect(runs).toMatchObject([{ command: 'apply', steps: [{ kind: 'join', outcome: 'done', log: 'joined\n' }] }]);
  });
});
