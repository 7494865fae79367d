import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort, LOOPBACK, silentPort, startProxy } from './network.js';
import { failureOf, newShells, open, PATIENTLY, TRANSPORTS } from './pools.js';
import { PASSWORD, useMachine } from './sshd.js';

const RELAY = `exec 3<>"/dev/tcp/$1/$2"; cat <&3 2>&- & trap 'kill $!' EXIT; cat >&3`;

let port: number;
let keyPath: string;
let hostKey: string;
const machine = useMachine(async () => {
  ({ port } = await machine.startSshd());
  [keyPath, hostKey] = [machine.path('key'), machine.publicKey('host_ed25519')];
});

describe.each(TRANSPORTS)('the %s transport', (transport) => {
  it('gives sudo its own password, under requiretty', async () => {
    const keyData = readFileSync(keyPath, 'utf8');
    const shell = await open({ port, user: 'seated', keyData, password: 'no', sudoPassword: PASSWORD }, { transport });
    const result = await shell.run('id -u; cat >&2; exit 255', { ...PATIENTLY, stdin: '\r\n\x03\x04' });
    expect(result).toEqual({ code: 255, stdout: '0\n', stderr: '\r\n\x03\x04' });
    expect(shell).toMatchObject({ hostKey, localAddress: LOOPBACK });
  });

  it('holds a host to its pin, and refuses an unknown one when strict', async () => {
    const shells = await newShells({ transport, strictHostKeys: true });
    const target = { address: LOOPBACK, logins: [{ port, keyPath }] };
    const unknown = await failureOf(shells.open(target));
    expect(unknown).toMatchObject({ failure: 'host-key-changed', offeredKey: hostKey });
    expect(unknown.message).toContain('neither on record nor in known_hosts');
    const changed = await failureOf(shells.open({ ...target, pinnedKey: machine.publicKey('key') }));
    expect(changed).toMatchObject({ failure: 'host-key-changed', offeredKey: hostKey });
    const pinnedKey = machine.publicKey('host_ecdsa');
    expect((await shells.open({ ...target, pinnedKey })).hostKey).toBe(pinnedKey);
  });

  it('classifies failures', async () => {
    const logins = [{ port: await freePort() }, { port: await silentPort() }, { port, password: 'wrong' }];
    const errors = await Promise.all(
      logins.map((login) => failureOf(open(login, { transport, connectTimeoutMs: 1000 }))),
    );
    expect(errors.map(({ failure }) => failure)).toEqual(['no-ssh', 'unreachable', 'login-refused']);
    expect(errors[2].message).toContain('the password: refused');
  });

  it('dials again, queues for sessions, and reports a lost connection', async () => {
    const proxy = await startProxy((await machine.startSshd('MaxSessions 2')).port, { dropFirst: 1 });
    const shell = await open({ port: proxy.port, keyPath }, { transport });
    const results = await Promise.all([1, 2, 3, 4].map((code) => shell.run(`exit ${code}`, PATIENTLY)));
    expect([results.map(({ code }) => code), proxy.clients.length]).toEqual([[1, 2, 3, 4], 2]);
    const running = shell.run('sleep 5', PATIENTLY);
    proxy.clients[1].resetAndDestroy();
    expect((await failureOf(running)).failure).toBe('disconnected');
  });

  it('follows ~/.ssh/config through an Include and a ProxyCommand', async () => {
    const relay = machine.write(`${transport}.sh`, RELAY);
    machine.write(`${transport}/.ssh/config`, 'Include conf.d/*\nHost *\n  User nobody\n');
    machine.write(`${transport}/.ssh/hosts`, `one ${hostKey}\n`);
    const home = machine.path(transport);
    const section = `Host m1\nHostName ${LOOPBACK}\nPort ${port}\nUser trusted\nIdentityFile ${keyPath}
      HostKeyAlias one\nUserKnownHostsFile ${home}/.ssh/hosts\nProxyCommand bash ${relay} %h %p
      Host m2\nProxyCommand false\n`;
    // ssh looks for a relative Include in the real home.
    machine.write(`${transport}/.ssh/${transport === 'system' ? 'config' : 'conf.d/lab'}`, section);
    const shells = await newShells({ transport, strictHostKeys: true, env: { HOME: home } });
    const shell = await shells.open({ address: 'm1', logins: [transport === 'system' ? { user: 'trusted' } : {}] });
    expect((await shell.run('echo $SUDO_USER', PATIENTLY)).stdout).toBe('trusted\n');
    expect((await failureOf(shells.open({ address: 'm2', logins: [] }))).failure).toBe('unresolved');
  });
});

describe('the system transport', () => {
  it('logs in by certificate, to a host that has one', async () => {
    const [authority, keyPath] = [machine.keygen('ca'), machine.keygen('certified', '-a1', '-N', 'phrase')];
    const sign = (...options: string[]): unknown =>
      execFileSync('ssh-keygen', ['-q', '-s', authority, '-I', 'id', ...options]);
    sign('-n', 'root', `${keyPath}.pub`);
    sign('-h', '-n', LOOPBACK, machine.path('host_ed25519.pub'));
    const certificate = `HostCertificate ${machine.path('host_ed25519-cert.pub')}`;
    const { port } = await machine.startSshd(`TrustedUserCAKeys ${authority}.pub`, certificate);
    machine.write('trusting/.ssh/known_hosts', `@cert-authority * ${machine.publicKey('ca')}\n`);
    const options = { transport: 'system', strictHostKeys: true, env: { HOME: machine.path('trusting') } } as const;
    expect((await open({ port, keyPath, keyPassphrase: 'phrase' }, options)).hostKey).toBe(hostKey);
  });

  it('shows no process the password, and leaves nothing when it is killed', async () => {
    const proxy = await startProxy(port);
    const folder = machine.path('tmp');
    mkdirSync(folder);
    const program = `import { text } from 'node:stream/consumers';
      import { openShells } from './src/ssh/open.ts';
      const shells = await openShells({ transport: 'system', connectTimeoutMs: 20000, parallel: 1 });
      await shells.open(JSON.parse(await text(process.stdin)));
      console.log('open');`;
    const env = { PATH: process.env.PATH, HOME: '/nonexistent', TMPDIR: folder, TSX_DISABLE_CACHE: '1' };
    const muster = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], { env });
    onTestFinished(() => void muster.kill());
    muster.stdin.end(JSON.stringify({ address: LOOPBACK, logins: [{ port: proxy.port, password: PASSWORD }] }));
    await once(muster.stdout, 'data');
    const children = readFileSync(`/proc/${muster.pid}/task/${muster.pid}/children`, 'utf8').trim().split(' ');
    const shown = children.flatMap((pid) => ['cmdline', 'environ'].map((file) => readFileSync(`/proc/${pid}/${file}`)));
    expect([shown.join().includes('SSH_ASKPASS'), shown.join().includes(PASSWORD)]).toEqual([true, false]);
    muster.kill('SIGKILL');
    const leftovers = (): unknown => [
      proxy.clients[0].readable,
      readdirSync(folder).filter((name) => /^muster/.test(name)),
    ];
    await expect.poll(leftovers, { timeout: 30_000 }).toEqual([false, []]);
  });
});
