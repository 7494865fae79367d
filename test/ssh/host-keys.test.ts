import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import type { Shell } from '../../src/model/shell.js';
import { LOOPBACK } from './network.js';
import { failureOf, newPool, PATIENTLY } from './pools.js';
import { PASSWORD, type Sshd, useMachine } from './sshd.js';

let sshd: Sshd;
let name: string;
let keys: Record<'ed25519' | 'ecdsa' | 'other', string>;
const machine = useMachine(async () => {
  sshd = await machine.startSshd();
  name = `[${LOOPBACK}]:${sshd.port}`;
  machine.keygen('host_other');
  const [ed25519, ecdsa, other] = ['ed25519', 'ecdsa', 'other'].map((type) => machine.publicKey(`host_${type}`));
  keys = { ed25519, ecdsa, other };
});

let homes = 0;
function writeKnownHosts(text: string): { home: string; file: string } {
  const folder = `operator${homes++}`;
  return { home: machine.path(folder), file: machine.write(`${folder}/.ssh/known_hosts`, text) };
}

function open(home: string, pinnedKey?: string, port = sshd.port): Promise<Shell> {
  return newPool({ env: { HOME: home } }).open({
    address: LOOPBACK,
    logins: [{ port, password: PASSWORD }],
    pinnedKey,
  });
}

describe('a host key', () => {
  it('is accepted and exposed on first use', async () => {
    expect((await open(writeKnownHosts(`elsewhere ${keys.other}\n`).home)).hostKey).toBe(keys.ed25519);
  });

  it('is negotiated in the type already known', async () => {
    expect((await open('/nonexistent', keys.ecdsa)).hostKey).toBe(keys.ecdsa);
    expect((await open(writeKnownHosts(`${name} ${keys.ecdsa}\n`).home)).hostKey).toBe(keys.ecdsa);
  });

  it('that is pinned outranks known_hosts', async () => {
    expect((await open(writeKnownHosts(`${name} ${keys.other}\n`).home, keys.ed25519)).hostKey).toBe(keys.ed25519);
    const error = await failureOf(open(writeKnownHosts(`${name} ${keys.ed25519}\n`).home, keys.other));
    expect(error).toMatchObject({ failure: 'host-key-changed', offeredKey: keys.ed25519 });
  });

  it('that has changed is sent no credential', async () => {
    const watched = await machine.startSshd('LogLevel DEBUG1');
    expect((await failureOf(open('/nonexistent', keys.other, watched.port))).failure).toBe('host-key-changed');
    await expect.poll(watched.log, { timeout: 30_000 }).toMatch(/Connection (closed|reset)|Received disconnect/);
    expect(watched.log()).not.toContain('userauth-request');
  });

  it('that contradicts a hashed entry comes with its line and a command that mends it', async () => {
    const { home, file } = writeKnownHosts(`# hosts\n${name} ${keys.other}\n`);
    execFileSync('ssh-keygen', ['-H', '-f', file], { stdio: 'ignore' });
    const error = await failureOf(open(home));
    expect(error).toMatchObject({ failure: 'host-key-changed', offeredKey: keys.ed25519 });
    expect(error.message).toContain(`${file}:2`);
    execFileSync('sh', ['-c', error.problem.next.replace(/.*run: /, '')], { stdio: 'ignore' });
    expect((await open(home)).hostKey).toBe(keys.ed25519);
  });

  it('that is revoked is refused, though another line lists it', async () => {
    const { home } = writeKnownHosts(`${name} ${keys.ed25519}\n@revoked * ${keys.ed25519}\n`);
    expect((await failureOf(open(home))).message).toMatch(/known_hosts:2 revokes it/);
  });

  it('is checked against the pin when the connection is already open', async () => {
    const pool = newPool();
    const target = { address: LOOPBACK, logins: [{ port: sshd.port, password: PASSWORD }] };
    const shell = await pool.open(target);
    expect((await failureOf(pool.open({ ...target, pinnedKey: keys.other }))).failure).toBe('host-key-changed');
    expect(await pool.open({ ...target, pinnedKey: keys.ed25519 })).toBe(shell);
  });

  it('survives rekeying', async () => {
    const shell = await open('/nonexistent', undefined, (await machine.startSshd('RekeyLimit 256K')).port);
    expect((await shell.run('wc -c', { ...PATIENTLY, stdin: Buffer.alloc(3_000_000) })).stdout).toBe('3000000\n');
  });
});
