import { execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import sshpk from 'sshpk';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Keyring } from '../../src/ssh/builtin/keyring.js';
import { freePort, LOOPBACK, startProxy } from './network.js';
import { failureOf, newPool, open, TRANSPORTS } from './pools.js';
import { PASSWORD, useMachine } from './sshd.js';

const LOGGED_IN = { address: LOOPBACK };
const keyPassphrase = 'open sesame';
let port: number;
const machine = useMachine(async () => void ({ port } = await machine.startSshd()));

async function startAgent(name: string, keys: string[]): Promise<NodeJS.ProcessEnv> {
  const env = { HOME: '/nonexistent', SSH_AUTH_SOCK: machine.path(name) };
  const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { stdio: 'ignore' });
  onTestFinished(() => void agent.kill());
  await vi.waitUntil(() => existsSync(env.SSH_AUTH_SOCK), 30_000);
  execFileSync('ssh-add', ['-q', ...keys], { env: { ...process.env, ...env } });
  return env;
}

describe('passwords', () => {
  it.each([
    ['as such', []],
    ['by keyboard-interactive', ['PasswordAuthentication no', 'KbdInteractiveAuthentication yes']],
    ['after a key', ['AuthenticationMethods publickey,password']],
  ])('are accepted %s', async (how, settings) => {
    const { port } = await machine.startSshd(...settings);
    const key = how === 'after a key' ? { keyPath: machine.path('key') } : {};
    for (const transport of TRANSPORTS)
      expect(await open({ port, password: PASSWORD, ...key }, { transport })).toMatchObject(LOGGED_IN);
  });

  it('make up for a key that is missing', async () => {
    expect(await open({ port, password: PASSWORD, keyPath: '/nonexistent/key' })).toMatchObject(LOGGED_IN);
  });
});

describe('keys', () => {
  it.each([
    ['ed25519', 'RFC4716', keyPassphrase],
    ['rsa', 'PEM', keyPassphrase],
    ['rsa', 'PKCS8', keyPassphrase],
    ['ecdsa', 'PKCS8', ''],
  ])('of type %s are read as %s with the passphrase %j', async (type, format, keyPassphrase) => {
    const size = type === 'rsa' ? ['-b', '2048'] : [];
    const keyPath = machine.authorizedKey(type + format, '-t', type, ...size, '-m', format, '-a1', '-N', keyPassphrase);
    expect(await open({ port, keyPath, keyPassphrase })).toMatchObject(LOGGED_IN);
  });

  it('of type ed25519 are read as PKCS#8', async () => {
    const keyData = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    machine.write('authorized_keys', `${sshpk.parsePrivateKey(keyData, 'pkcs8').toPublic().toString('ssh')}\n`);
    expect(await open({ port, keyData })).toMatchObject(LOGGED_IN);
  });

  it('are decrypted once', () => {
    const path = machine.keygen('once', '-a1', '-N', keyPassphrase);
    const keyring = new Keyring();
    expect(keyring.fromFile(path, keyPassphrase)).toHaveProperty('key');
    expect(keyring.fromFile(path, keyPassphrase)).toBe(keyring.fromFile(path, keyPassphrase));
    expect(keyring.fromFile(path, undefined)).toEqual({ unusable: 'needs a passphrase' });
  });

  it('given as data beat the file', async () => {
    const stranger = machine.keygen('stranger');
    const keyData = readFileSync(machine.path('key'), 'utf8');
    expect(await open({ port, keyData, keyPath: stranger })).toMatchObject(LOGGED_IN);
    const swapped = open({ port, keyData: readFileSync(stranger, 'utf8'), keyPath: machine.path('key') });
    expect((await failureOf(swapped)).message).toContain('the key data: refused');
  });

  it('in ~/.ssh are tried only when none is named', async () => {
    mkdirSync(machine.path('operator/.ssh'), { recursive: true });
    machine.keygen('operator/.ssh/id_ed25519');
    machine.authorizedKey('operator/.ssh/id_ecdsa', '-t', 'ecdsa');
    const env = { HOME: machine.path('operator') };
    expect(await open({ port }, { env })).toMatchObject(LOGGED_IN);
    expect((await failureOf(open({ port, keyPath: '/nonexistent/key' }, { env }))).failure).toBe('login-refused');
  });
});

describe('the agent', () => {
  it('signs', async () => {
    const keys = [machine.keygen('unknown'), machine.authorizedKey('held', '-t', 'rsa', '-b', '2048')];
    expect(await open({ port }, { env: await startAgent('agent', keys) })).toMatchObject(LOGGED_IN);
  });

  it('does not use up the tries before the password has had one', async () => {
    const keys = Array.from({ length: 7 }, (_, index) => machine.keygen(`many${index}`));
    const env = await startAgent('crowded', keys);
    expect(await open({ port, password: PASSWORD }, { env })).toMatchObject(LOGGED_IN);
    expect((await failureOf(open({ port }, { env }))).message).toContain('Too many authentication failures');
  });

  it('offers only the named key with IdentitiesOnly, and comes after an explicit key', async () => {
    const keys = Array.from({ length: 7 }, (_, index) => machine.keygen(`other${index}`));
    const env = await startAgent('choosy', [...keys, machine.authorizedKey('wanted')]);
    const home = (name: string, key: string): NodeJS.ProcessEnv => {
      machine.write(`${name}/.ssh/config`, `IdentitiesOnly yes\nIdentityFile ${machine.path(key)}.pub\n`);
      return { ...env, HOME: machine.path(name) };
    };
    expect(await open({ port }, { env: home('right', 'wanted') })).toMatchObject(LOGGED_IN);
    expect((await failureOf(open({ port }, { env: home('wrong', 'other0') }))).message).toContain('allows: refused');
    for (const transport of TRANSPORTS)
      expect(await open({ port, keyPath: machine.path('key') }, { env, transport })).toMatchObject(LOGGED_IN);
  });

  it('is named when it is gone', async () => {
    const error = await failureOf(
      open({ port }, { env: { HOME: '/nonexistent', SSH_AUTH_SOCK: machine.path('gone') } }),
    );
    expect(error.message).toMatch(/the agent's keys: .*ENOENT/);
  });

  it('is hung up on when it never answers', async () => {
    const env = { HOME: '/nonexistent', SSH_AUTH_SOCK: machine.path('mute') };
    const pool = newPool({ env });
    const agent = createServer().listen(env.SSH_AUTH_SOCK);
    const closed = new Promise((resolve) =>
      agent.once('connection', (socket) => {
        socket.resume().on('close', () => agent.close(resolve));
        pool.closeAll();
      }),
    );
    expect((await failureOf(pool.open({ address: LOOPBACK, logins: [{ port }] }))).failure).toBe('disconnected');
    await closed;
  });
});

describe('several logins', () => {
  it('are tried in order, and identical ones once', async () => {
    const proxy = await startProxy(port);
    const good = { port: proxy.port, user: 'asked', password: PASSWORD };
    const logins = [
      { port: await freePort() },
      { port: proxy.port, password: 'wrong' },
      { password: 'wrong', user: 'root', port: proxy.port },
      { ...good, user: 'outsider' },
      good,
      { ...good, user: 'root' },
    ];
    expect((await newPool().open({ address: LOOPBACK, logins })).login).toBe(good);
    expect(proxy.clients).toHaveLength(3);
  });

  it('go on after a root login that may not run commands', async () => {
    const keyPath = machine.keygen('cloud');
    machine.write('authorized_keys', `command="echo Log in as ubuntu" ${machine.publicKey('cloud')}\n`);
    expect((await failureOf(open({ port, keyPath }))).message).toContain('cannot run bash: Log in as ubuntu');
    const logins = [
      { port, keyPath },
      { port, password: PASSWORD },
    ];
    expect((await newPool().open({ address: LOOPBACK, logins })).login).toBe(logins[1]);
  });

  it('fail with what was tried, and no secret', async () => {
    const keyPath = machine.keygen('locked', '-a1', '-N', keyPassphrase);
    const logins = [
      { port: await freePort() },
      { port, password: 'SECRET-1', keyPath, keyPassphrase: 'SECRET-2' },
      { port, user: 'asked', keyData: 'SECRET-3' },
    ];
    const { failure, message } = await failureOf(newPool().open({ address: LOOPBACK, logins }));
    expect(failure).toBe('login-refused');
    expect(message).toContain(`root@127.0.0.1:${port} (the key ${keyPath}: wrong passphrase; the password: refused`);
    expect(message).toContain(`asked@127.0.0.1:${port} (the key data: not a private key`);
    expect(message).not.toContain('SECRET');
  });
});
