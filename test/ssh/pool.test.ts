import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import ssh2 from 'ssh2';
import { describe, expect, it } from 'vitest';
import type { SshTarget } from '../../src/model/shell.js';
import { classifyConnectError } from '../../src/ssh/builtin/dial.js';
import { freePort, listen, LOOPBACK, silentPort, startProxy } from './network.js';
import { failureOf, newPool, open, PATIENTLY } from './pools.js';
import { type Sshd, useMachine } from './sshd.js';

let sshd: Sshd;
const machine = useMachine(async () => void (sshd = await machine.startSshd()));

function target(port: number, address = LOOPBACK): SshTarget {
  return { address, logins: [{ port, keyPath: machine.path('key') }] };
}

describe('the pool', () => {
  it('shares a connection, and opens another when it is lost', async () => {
    const proxy = await startProxy(sshd.port);
    const pool = newPool();
    const [first, second] = await Promise.all([pool.open(target(proxy.port)), pool.open(target(proxy.port))]);
    expect([first === second, proxy.clients.length]).toEqual([true, 1]);

    const running = first.run('sleep 5', PATIENTLY);
    proxy.clients[0].resetAndDestroy();
    expect((await failureOf(running)).failure).toBe('disconnected');
    expect((await failureOf(first.run('true', PATIENTLY))).failure).toBe('disconnected');
    expect((await (await pool.open(target(proxy.port))).run('true', PATIENTLY)).code).toBe(0);
  });

  it('closes the idle connection used longest ago, whose shell then reconnects', async () => {
    const addresses = ['127.0.0.2', '127.0.0.3', '127.0.0.4'];
    const proxies = await Promise.all(addresses.map((address) => startProxy(sshd.port, { address })));
    const pool = newPool({ maxOpen: 2 });
    const [tunnelling, idle] = [
      await pool.open(target(proxies[0].port, addresses[0])),
      await pool.open(target(proxies[1].port, addresses[1])),
    ];
    await tunnelling.tunnel(LOOPBACK, await listen(createServer()));
    await pool.open(target(proxies[2].port, addresses[2]));
    await expect.poll(() => proxies[1].clients[0].readable, { timeout: 30_000 }).toBe(false);
    for (const shell of [idle, tunnelling]) expect((await shell.run('true', PATIENTLY)).code).toBe(0);
    expect(proxies.map(({ clients }) => clients.length)).toEqual([1, 2, 1]);
  });

  it('logs in to no further host while too many connections are in use', async () => {
    const addresses = ['127.0.0.2', '127.0.0.3'];
    const proxies = await Promise.all(addresses.map((address) => startProxy(sshd.port, { address })));
    const pool = newPool({ maxBusy: 1 });
    const busy = await pool.open(target(proxies[0].port, addresses[0]));
    const order: string[] = [];
    await Promise.all([
      busy.run('sleep 2', PATIENTLY).then(() => order.push('command')),
      pool.open(target(proxies[1].port, addresses[1])).then(() => order.push('login')),
    ]);
    expect(order).toEqual(['command', 'login']);
  });

  it('gives up the logins that wait for room when it is closed', async () => {
    const pool = newPool({ maxBusy: 1 });
    const running = failureOf((await pool.open(target(sshd.port))).run('sleep 5', PATIENTLY));
    const waiting = failureOf(pool.open(target(sshd.port, 'localhost')));
    pool.closeAll();
    expect([(await running).failure, (await waiting).failure]).toEqual(['disconnected', 'disconnected']);
  });

  it('spends one session on a login and its first command', async () => {
    const watched = await machine.startSshd();
    await (await newPool().open(target(watched.port))).run('true', PATIENTLY);
    expect(watched.log().match(/Starting session/g)).toHaveLength(1);
  });

  it('does not pass a failure on to a caller with another login', async () => {
    const pool = newPool();
    const [closed, working] = [pool.open(target(await freePort())), pool.open(target(sshd.port))];
    expect((await failureOf(closed)).failure).toBe('no-ssh');
    expect((await working).address).toBe(LOOPBACK);
  });

  it('dials again when it is dropped before the greeting', async () => {
    const proxy = await startProxy(sshd.port, { dropFirst: 2 });
    await newPool().open(target(proxy.port));
    expect(proxy.clients).toHaveLength(3);
  });

  it('reaches a host by name, and tells its address', async () => {
    expect((await newPool().open(target(sshd.port, 'localhost'))).localAddress).toBe(LOOPBACK);
  });

  it('gives no handshake slot to a dead or mute host, and closeAll ends their waits', async () => {
    const pool = newPool({ parallel: 1, connectTimeoutMs: 600_000, deadlines: { handshakeMs: 600_000 } });
    const dead = target(await silentPort('127.0.0.2'), '127.0.0.2');
    const mute = target(await listen(createServer(), '127.0.0.3'), '127.0.0.3');
    const waits = [dead, mute].map((host) => failureOf(pool.open(host)));
    await pool.open(target(sshd.port));
    pool.closeAll();
    expect((await Promise.all(waits)).map(({ failure }) => failure)).toEqual(['disconnected', 'disconnected']);
  });

  it('holds a handshake back until a slot is free', async () => {
    const pool = newPool({ parallel: 1, deadlines: { handshakeMs: 30_000 } });
    const staller = createServer((socket) => socket.write('SSH-2.0-stalling\r\n'));
    const stalled = failureOf(pool.open(target(await listen(staller, '127.0.0.2'), '127.0.0.2')));
    const [socket] = await once(staller, 'connection');
    await once(socket, 'data');
    const waiting = pool.open(target(sshd.port));
    expect(await Promise.race([waiting, sleep(500, 'held back')])).toBe('held back');
    socket.destroy();
    expect([(await stalled).failure, (await waiting).address]).toEqual(['no-ssh', LOOPBACK]);
  });

  it('lets the process end, though its peers are dead', async () => {
    const proxy = await startProxy(sshd.port);
    const program = `import { ShellPool } from './src/ssh/pool/shell-pool.ts';
      const [live, dead] = JSON.parse(process.argv[1]);
      const pool = new ShellPool({ connectTimeoutMs: 600000, parallel: 1, env: { HOME: '/nonexistent' } });
      const shell = await pool.open(live);
      process.stdout.write('open ');
      await new Promise((resolve) => process.stdin.resume().on('end', resolve));
      const waits = Promise.allSettled([pool.open(dead), shell.run('true', { timeoutMs: 600000 })]);
      pool.closeAll();
      console.log((await waits).map(({ reason }) => reason.failure).join());`;
    const targets = JSON.stringify([target(proxy.port), target(await silentPort('127.0.0.2'), '127.0.0.2')]);
    const exited = promisify(execFile)(process.execPath, [
      '--import',
      'tsx',
      '--input-type=module',
      '-e',
      program,
      targets,
    ]);
    exited.child.stdout?.once('data', () => {
      proxy.freeze();
      exited.child.stdin?.end();
    });
    expect((await exited).stdout).toBe('open disconnected,disconnected\n');
  });
});

describe('a host that does not answer', () => {
  it('costs one timeout, however many logins and ports it has', async () => {
    const ports = await Promise.all([silentPort(), silentPort(), silentPort()]);
    const logins = ports.flatMap((port) => [{ port }, { port, user: 'other' }]);
    const pool = newPool({ connectTimeoutMs: 1000 });
    const opens = [logins, logins.slice(1)].map((logins) => failureOf(pool.open({ address: LOOPBACK, logins })));
    // Timers fire in order however slow the machine is, so this is ahead of any second timeout.
    const failures = await Promise.race([Promise.all(opens), sleep(1900).then(() => sleep(50, []))]);
    expect(failures.map(({ failure }) => failure)).toEqual(['unreachable', 'unreachable']);
  });

  it('is alive if any port refuses', async () => {
    const logins = [{ port: await silentPort() }, { port: await freePort() }];
    const error = await failureOf(newPool({ connectTimeoutMs: 300 }).open({ address: LOOPBACK, logins }));
    expect(error.failure).toBe('no-ssh');
  });

  it.each(['', 'SSH-2.0-stalling\r\n'])('is alive if it accepts, says %j and stalls', async (greeting) => {
    const port = await listen(createServer((socket) => socket.write(greeting)));
    expect((await failureOf(open({ port }, { deadlines: { handshakeMs: 200 } }))).failure).toBe('no-ssh');
  });

  it('is slow, and has refused nothing, if it does not answer a password', async () => {
    const hostKeys = [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private];
    const stalling = new ssh2.Server({ hostKeys }, (client) =>
      client.on('authentication', () => {}).on('error', () => {}),
    );
    const port = await listen(createServer((socket) => stalling.injectSocket(socket)));
    const { failure, problem } = await failureOf(
      open({ port, password: 'right' }, { deadlines: { handshakeMs: 3000 } }),
    );
    expect([failure, problem.next]).toEqual(['no-ssh', expect.stringContaining('--connect-timeout')]);
  });

  it.each([
    [['EHOSTUNREACH'], 'unreachable'],
    [['ENETUNREACH', 'ETIMEDOUT'], 'unreachable'],
    [['ENETUNREACH', 'ECONNREFUSED'], 'no-ssh'],
    [['ENOTFOUND'], 'unresolved'],
    [['EMFILE'], 'unresolved'],
  ])('with %j is %s', (codes, failure) => {
    const errors = codes.map((code) => Object.assign(new Error(code), { code }));
    expect(classifyConnectError(errors.length > 1 ? new AggregateError(errors) : errors[0], 'm1').failure).toBe(
      failure,
    );
  });
});

describe('a host that goes quiet', () => {
  const deadlines = { silenceMs: 2000 };

  it('fails its commands and tunnels', async () => {
    const proxy = await startProxy(sshd.port);
    const shell = await newPool({ deadlines }).open(target(proxy.port));
    const tunnel = await shell.tunnel(LOOPBACK, await listen(createServer()));
    const waits = [once(tunnel, 'close'), shell.run('sleep 5', PATIENTLY), shell.tunnel(LOOPBACK, sshd.port)];
    proxy.freeze();
    const failures = await Promise.all(waits.map(failureOf));
    expect(failures.map(({ failure }) => failure)).toEqual(Array(3).fill('disconnected'));
  });

  it('is kept while it answers pings, even late', async () => {
    const proxy = await startProxy(sshd.port);
    const running = (await newPool({ deadlines }).open(target(proxy.port))).run('sleep 3', PATIENTLY);
    proxy.freeze();
    await sleep(500);
    proxy.thaw();
    expect((await running).code).toBe(0);
  });
});
