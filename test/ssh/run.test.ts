import { createHash, randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import type { Shell } from '../../src/model/shell.js';
import { shellQuote } from '../../src/util/shell-quote.js';
import { failureOf, open, PATIENTLY } from './pools.js';
import { LOGIN_SHELLS, PASSWORD, type Sshd, useMachine } from './sshd.js';

let sshd: Sshd;
const machine = useMachine(async () => void (sshd = await machine.startSshd()));

function openAs(user: string, password: string | null = PASSWORD, port = sshd.port): Promise<Shell> {
  return open({ user, port, keyPath: machine.path('key'), ...(password === null ? {} : { password }) });
}

describe.each(['root', 'asked', 'trusted', 'noisy', 'seated'])('as %s', (user) => {
  it("gives only the script's own output, from root's environment", async () => {
    const shell = await openAs(user);
    const script = 'echo "$(id -u) $LC_ALL $HOME $(umask) $#"; printf é >&2; exit 7';
    const expected = { code: 7, stdout: `0 C ${machine.path('home/root')} 0022 0\n`, stderr: 'é' };
    expect(await shell.run(script, PATIENTLY)).toEqual(expected);
    expect(await shell.run(script, PATIENTLY)).toEqual(expected);
    expect((await shell.run('echo $PATH', PATIENTLY)).stdout).toMatch(/^\/usr\/local\/sbin:.*:\/usr\/sbin:/);
    expect(shell.localAddress).toBe('127.0.0.1');
  });

  it('passes standard input byte for byte, and never the password', async () => {
    const shell = await openAs(user);
    const stdin = Buffer.concat([Buffer.from('\0\n'), randomBytes(3_000_000)]);
    const { stdout } = await shell.run('sha256sum', { ...PATIENTLY, stdin });
    expect(stdout).toContain(createHash('sha256').update(stdin).digest('hex'));
    expect(await shell.run('cat', PATIENTLY)).toEqual({ code: 0, stdout: '', stderr: '' });
  });
});

it('runs a long script of any characters whole, and leaves its input alone', async () => {
  const text = 'é\u0001\u007f\\ 😀\n'.repeat(20_000);
  const script = `printf %s ${shellQuote(text)}; cat`;
  expect((await (await openAs('root')).run(script, { ...PATIENTLY, stdin: 'input' })).stdout).toBe(`${text}input`);
});

describe('sudo', () => {
  it('needs no password where the host asks for none', async () => {
    expect((await (await openAs('trusted', null)).run('id -u', PATIENTLY)).stdout).toBe('0\n');
  });

  it.each([
    ['asked', 'not it', /the password is wrong/],
    ['asked', null, /a password is required/],
    ['asked', `${PASSWORD}\nid`, /a password is required/],
    ['outsider', PASSWORD, /not in the sudoers file/],
    ['sudoless', PASSWORD, /sudo: not found/],
  ])('refuses %s with the password %j when the shell is opened', async (user, password, reason) => {
    const error = await failureOf(openAs(user, password));
    expect(error.failure).toBe('sudo-refused');
    expect(error.message).toMatch(reason);
    expect(error.message).not.toContain(PASSWORD);
  });

  it('lets no cached timestamp hide a wrong password, or leak a right one', async () => {
    const { port } = await machine.startSshd();
    const root = await openAs('root', null, port);
    const primed = await root.run('setpriv --reuid asked --regid asked --clear-groups sudo -Sv', {
      ...PATIENTLY,
      stdin: `${PASSWORD}\n`,
    });
    expect(primed.code).toBe(0);
    expect((await (await openAs('asked', null, port)).run('id -u', PATIENTLY)).stdout).toBe('0\n');
    expect((await (await openAs('asked', PASSWORD, port)).run('cat', PATIENTLY)).stdout).toBe('');
    expect((await failureOf(openAs('asked', 'not it', port))).failure).toBe('sudo-refused');
  });

  it('shows neither password nor script in any process list or environment', async () => {
    const script = `: marked-${process.pid}; cat /proc/[0-9]*/cmdline /proc/$$/environ`;
    const { stdout } = await (await openAs('asked')).run(script, PATIENTLY);
    expect(stdout).toContain('sudo\0-S');
    expect([stdout.includes(`marked-${process.pid}`), stdout.includes(PASSWORD)]).toEqual([false, false]);
  });

  it.for([
    ['cshell', 'tcsh'],
    ['fisher', 'fish'],
  ] as const)('works for %s, whose login shell is %s', async ([user, program], { skip }) => {
    skip(!LOGIN_SHELLS[user], `${program} is not installed`);
    expect((await (await openAs(user)).run('id -u', PATIENTLY)).stdout).toBe('0\n');
  });
});

describe('run', () => {
  it('keeps text as text', async () => {
    const text = ` a'b"c $(id) \\n ! \n\t%s ü `;
    expect((await (await openAs('root')).run(`printf %s ${shellQuote(text)}`, PATIENTLY)).stdout).toBe(text);
  });

  it('reports a syntax error, a signal and unread input as results', async () => {
    const shell = await openAs('root');
    expect((await shell.run('if', PATIENTLY)).code).toBe(2);
    expect((await shell.run('kill -9 $$', PATIENTLY)).code).toBe(137);
    expect((await shell.run('exit 3', { ...PATIENTLY, stdin: Buffer.alloc(8_000_000) })).code).toBe(3);
  });

  it('times out, and the connection stays usable', async () => {
    const shell = await openAs('root');
    expect((await failureOf(shell.run('sleep 5', { timeoutMs: 100 }))).failure).toBe('timeout');
    expect((await shell.run('echo on', PATIENTLY)).stdout).toBe('on\n');
  });

  it('stops a command that prints without end', async () => {
    const shell = await openAs('root');
    await expect(shell.run('yes', PATIENTLY)).rejects.toMatchObject({ problem: { code: 'output-too-large' } });
    expect((await shell.run('echo on', PATIENTLY)).stdout).toBe('on\n');
  });

  it.each([1, 10])('queues commands with MaxSessions %i', async (limit) => {
    const shell = await openAs('root', null, (await machine.startSshd(`MaxSessions ${limit}`)).port);
    const numbers = Array.from({ length: 14 }, (_, index) => `${index}`);
    const results = await Promise.all(numbers.map((number) => shell.run(`printf ${number}`, PATIENTLY)));
    expect(results.map(({ stdout }) => stdout)).toEqual(numbers);
  });
});
