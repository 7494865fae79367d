import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { sha256 } from '../../src/image/digest.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

describeInSandbox("reading a host's folder", () => {
  it('gives small files at once, and large ones on request', async () => {
    const { machine, write, sh } = await startSandbox();
    await write({ '/data/etc/two\nlines': 'text', '/data/empty': '', '/data/registry/blob': 'left out' });
    await sh('cd /data; seq 1 200000 > large; chmod 750 large; ln -s large link');

    const files = Object.fromEntries(
      (await machine.reader.list('/data', ['registry'])).map((file) => [file.path, file]),
    );
    expect(Object.keys(files).sort()).toEqual(['empty', 'etc', 'etc/two\nlines', 'large', 'link']);
    expect(String(files['etc/two\nlines'].content)).toBe('text');
    expect(files.empty.content).toHaveLength(0);
    expect(files.link).toMatchObject({ type: 'symlink', linkTarget: 'large' });
    expect(files.large).toMatchObject({ mode: 0o750 });
    expect(files.large.content).toBeUndefined();
    expect(sha256(await buffer(machine.reader.read('/data/large', files.large.size)))).toBe(files.large.sha256);
    expect(await machine.reader.list('/nowhere', ['registry'])).toEqual([]);
  });
});
