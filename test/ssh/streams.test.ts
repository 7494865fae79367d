import { createHash, randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import type { Shell } from '../../src/model/shell.js';
import { open, PATIENTLY, TRANSPORTS } from './pools.js';
import { PASSWORD, useMachine } from './sshd.js';

const BLOCK = randomBytes(2 ** 18);
let port: number;
const machine = useMachine(async () => void ({ port } = await machine.startSshd()));

function blocks(count: number, onRead = (): unknown => undefined): Readable {
  return Readable.from(
    (function* () {
      for (let block = 0; block < count; block++, onRead()) yield BLOCK;
    })(),
    { objectMode: false },
  );
}

describe.each(TRANSPORTS)('a stream as standard input, by the %s transport', (transport) => {
  const openShell = (): Promise<Shell> => open({ user: 'asked', port, password: PASSWORD }, { transport });

  it('arrives byte for byte', async () => {
    const digest = createHash('sha256').update(Buffer.concat(Array(32).fill(BLOCK)));
    const input = { stdin: blocks(32), stdinLength: 32 * BLOCK.length };
    const { stdout } = await (await openShell()).run('sha256sum', { ...PATIENTLY, ...input });
    expect(stdout).toContain(digest.digest('hex'));
  });

  it('is read no faster than the script reads, and is released', async () => {
    let read = 0;
    const stdin = blocks(Infinity, () => read++);
    expect((await (await openShell()).run('sleep 0.3; exit 3', { ...PATIENTLY, stdin })).code).toBe(3);
    expect([read < 100, stdin.destroyed]).toEqual([true, true]);
  });

  it('fails the run when it fails, or has the wrong length', async () => {
    const shell = await openShell();
    const count = (stdin: Readable, stdinLength?: number): Promise<unknown> =>
      shell.run('wc -c', { ...PATIENTLY, stdin, stdinLength });
    await expect(count(blocks(1), BLOCK.length + 1)).rejects.toThrow('ended after');
    await expect(count(blocks(1), 1)).rejects.toThrow('longer than');
    await expect(count(createReadStream('/nonexistent'))).rejects.toThrow('ENOENT');
    expect(await count(blocks(1))).toMatchObject({ stdout: `${BLOCK.length}\n` });
  });
});
