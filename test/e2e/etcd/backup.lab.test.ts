import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readBackup } from '../../../src/state/backup.js';
import { scratch } from '../../state/fixtures.js';
import { stage } from '../support/stage.js';

describe('etcd backup into a folder', () => {
  const scene = stage([11]);

  it('gives the file its default name there', async () => {
    await scene.operator.apply({ masters: [11] });
    const folder = scratch();
    await scene.operator.succeed('etcd', 'backup', '-o', `${folder}/`);
    const names = readdirSync(folder);
    expect(names).toEqual([expect.stringMatching(/Z\.backup$/)]);
    const { header } = await readBackup(join(folder, names[0]), undefined);
    expect(atob(header.files['/etc/kubernetes/pki/ca.key'])).toContain('PRIVATE KEY');
  });

  async function interrupt(folder: string, signal: NodeJS.Signals) {
    const running = scene.operator.muster('etcd', 'backup', '-o', folder);
    const watcher = watch(folder, (event) => {
      if (event !== 'change') return;
      watcher.close();
      running.kill(signal);
    });
    expect((await running).signal).toBe(signal);
  }

  it('leaves nothing after Ctrl-C, and clears away what SIGKILL left', async () => {
    const folder = scratch();
    await interrupt(folder, 'SIGINT');
    expect(readdirSync(folder)).toEqual([]);

    await interrupt(folder, 'SIGKILL');
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/\.draft$/)]);
    const { stderr } = await scene.operator.muster('etcd', 'backup', '-o', folder);
    expect(stderr).toContain('which a backup that was killed had left');
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/\.backup$/)]);
  });
});
