import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { runLocally } from '../../src/observe/local-command.js';

const MINUTE = 60_000;

describe("the operator's own command", () => {
  it('gets its values as text, and not the key of the state', async () => {
    vi.stubEnv('MUSTER_STATE_KEY', 'secret');
    onTestFinished(() => void vi.unstubAllEnvs());
    const command = `[ "$NAME" = '$(exit 1); x' ] && [ -z "$MUSTER_STATE_KEY" ]`;
    expect(await runLocally(command, { NAME: '$(exit 1); x' }, MINUTE)).toBeUndefined();
  });

  it('is reported by how it ended, without its output', async () => {
    expect(await runLocally('echo secret; exit 7', {}, MINUTE)).toBe('ended with exit code 7');
    expect(await runLocally('sleep 60', {}, 50)).toBe('ran out of time');
  });

  it.runIf(process.platform === 'linux')('is stopped with all that it started', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'muster-command-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const FILE = join(folder, 'pid');
    const abandoned = new AbortController();
    const ending = runLocally('sleep 60 & echo $! > "$FILE"; wait', { FILE }, MINUTE, abandoned.signal);
    await expect.poll(() => readFileSync(FILE, 'utf8'), { timeout: 30_000 }).toMatch(/\n/);
    abandoned.abort();

    expect(await ending).toBe('was stopped');
    // A zombie has no executable.
    const executable = `/proc/${readFileSync(FILE, 'utf8').trim()}/exe`;
    await expect.poll(() => existsSync(executable), { timeout: 30_000 }).toBe(false);
  });
});
