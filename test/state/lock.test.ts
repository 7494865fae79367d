import { once } from 'node:events';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { acquireLock } from '../../src/state/lock.js';
import { scratch } from './fixtures.js';

const ann = { who: 'ann@laptop', command: 'apply' };
const bob = { who: 'bob@laptop', command: 'reset' };

describe('the lock on a state folder', () => {
  it('names its holder to a second run, and is free once released', async () => {
    const folder = scratch();
    const lock = await acquireLock(folder, ann);
    await expect(acquireLock(folder, bob)).rejects.toThrow('ann@laptop has been running "apply"');
    await lock.release();
    await (await acquireLock(folder, bob)).release();
  });

  it('is never held by two of many that begin together', async () => {
    const folder = scratch();
    const attempts = await Promise.allSettled(Array.from({ length: 6 }, () => acquireLock(folder, ann)));
    const held = attempts.filter((attempt) => attempt.status === 'fulfilled');
    expect(held.length).toBeLessThanOrEqual(1);
    await Promise.all(held.map(({ value }) => value.release()));
  });

  it('ends with a process that was killed', async () => {
    const folder = scratch();
    const lock = JSON.stringify(join(import.meta.dirname, '../../dist/state/lock.js'));
    const code = `await (await import(${lock})).acquireLock(process.argv[1], {who: 'x', command: 'y'}); console.log('held'); setInterval(() => {}, 1e3)`;
    const holder = execa(process.execPath, ['--input-type=module', '-e', code, folder], { reject: false });
    await once(holder.stdout, 'data');
    await expect(acquireLock(folder, bob)).rejects.toThrow('locked');
    holder.kill('SIGKILL');
    await holder;
    await (await acquireLock(folder, bob)).release();
  });

  it('asks a holder that gives way to do so', async () => {
    const folder = scratch();
    const watching = await acquireLock(folder, ann, true);
    const waiting = acquireLock(folder, bob);
    await once(watching.wanted, 'abort');
    await watching.release();
    const lock = await waiting;
    await expect(acquireLock(folder, ann, true)).rejects.toThrow('bob@laptop');
    await lock.release();
  });
});
