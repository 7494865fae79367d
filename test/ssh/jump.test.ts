import { describe, expect, it } from 'vitest';
import { freePort, LOOPBACK, silentPort, startProxy } from './network.js';
import { failureOf, newShells, open, PATIENTLY, TRANSPORTS } from './pools.js';
import { PASSWORD, type Sshd, useMachine } from './sshd.js';

let port: number;
let bastion: Sshd;
let keyPath: string;
let proxyJump: string;
const machine = useMachine(async () => {
  [{ port }, bastion] = await Promise.all([machine.startSshd(), machine.startSshd('MaxSessions 0')]);
  [keyPath, proxyJump] = [machine.path('key'), `${LOOPBACK}:${bastion.port}`];
});

describe.each(TRANSPORTS)('a jump host, by the %s transport', (transport) => {
  it('is dialled once for all hosts, also at the head of a chain, and is pinned', async () => {
    const [door, pins] = [await startProxy(bastion.port), new Map<string, string>()];
    const shells = await newShells({ transport, pins });
    const first = `${LOOPBACK}:${door.port}`;
    const jumps = { '127.0.0.2': first, '127.0.0.3': `${first},trusted@${proxyJump}` };
    const outputs = Object.entries(jumps).map(async ([address, proxyJump]) => {
      const host = await startProxy(port, { address });
      const shell = await shells.open({ address, logins: [{ port: host.port, keyPath, proxyJump }] });
      return (await shell.run('echo in', PATIENTLY)).stdout;
    });
    expect([await Promise.all(outputs), door.clients.length]).toEqual([['in\n', 'in\n'], 1]);
    const key = machine.publicKey('host_ed25519');
    expect(Object.fromEntries(pins)).toEqual({ [`jump:${first}`]: key, [`jump:${proxyJump}`]: key });
  });

  it('is sent the password only as the same user', async () => {
    expect((await open({ port, password: PASSWORD, proxyJump }, { transport })).address).toBe(LOOPBACK);
    const error = await failureOf(open({ port, password: PASSWORD, proxyJump: `asked@${proxyJump}` }, { transport }));
    expect(error.failure).toBe('unresolved');
    expect(bastion.log()).not.toContain('password for asked');
  });

  it('that is dead, or has another key, says nothing about the target', async () => {
    const dead = open(
      { port, keyPath, proxyJump: `${LOOPBACK}:${await silentPort()}` },
      { transport, connectTimeoutMs: 300 },
    );
    expect((await failureOf(dead)).failure).toBe('unresolved');
    const pins = new Map([[`jump:${proxyJump}`, machine.publicKey('key')]]);
    const changed = await failureOf(open({ port, keyPath, proxyJump }, { transport, pins }));
    expect(changed).toMatchObject({ failure: 'unresolved', offeredKey: undefined });
    expect(changed.message).toContain('is on record');
  });

  it('tells a dead target from a closed port, but not once it has frozen itself', async () => {
    const door = await startProxy(bastion.port);
    const shells = await newShells({ transport, connectTimeoutMs: 1000, deadlines: { silenceMs: 2000 } });
    const failureAt = async (port: number): Promise<string> => {
      const logins = [{ port, keyPath, proxyJump: `${LOOPBACK}:${door.port}` }];
      return (await failureOf(shells.open({ address: LOOPBACK, logins }))).failure;
    };
    expect([await failureAt(await freePort()), await failureAt(await silentPort())]).toEqual(['no-ssh', 'unreachable']);
    door.freeze();
    expect(await failureAt(port)).toBe('unresolved');
  });
});
