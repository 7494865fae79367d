import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { downloadRelease } from '../../tools/lab/recipe/release.js';

/** A site on which each program's content is its own path. */
async function releaseSite({ corrupt, missing }: { corrupt?: string; missing?: string } = {}) {
  const directory = await mkdtemp(join(tmpdir(), 'muster-release-'));
  await writeFile(join(directory, 'coredns'), 'a name server');
  const { stdout: archive } = await execa({ cwd: directory, encoding: 'buffer' })`tar -czf - coredns`;

  const server = createServer(({ url = '' }, response) => {
    const path = url.replace(/\.sha256$/, '');
    const name = basename(path);
    const isArchive = name.endsWith('.tgz');
    const content = isArchive ? archive : path;
    const digest = createHash('sha256').update(content).digest('hex');

    if (name === missing) response.writeHead(404).end();
    else if (path !== url) response.end(isArchive ? `${digest}  ${name}\n` : digest);
    else response.end(corrupt !== undefined && name.startsWith(corrupt) ? 'something else' : content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    server.close();
    await rm(directory, { recursive: true });
  });

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const bin = join(directory, 'bin');
  return { bin, download: () => downloadRelease(bin, '1.34.3', { kubernetes: origin, coredns: origin }) };
}

it('downloads the programs of a release', async () => {
  const { bin, download } = await releaseSite();
  await download();
  expect(await readFile(join(bin, 'kubeadm'), 'utf8')).toBe('/v1.34.3/bin/linux/amd64/kubeadm');
  expect(statSync(join(bin, 'kubeadm')).mode & 0o100).not.toBe(0);
  expect(await readFile(join(bin, 'coredns'), 'utf8')).toBe('a name server');
});

it.each(['kubelet', 'coredns'])('does not keep a %s whose checksum is wrong', async (corrupt) => {
  const { bin, download } = await releaseSite({ corrupt });
  await expect(download()).rejects.toThrow(new RegExp(`${corrupt}\\S* has the checksum`));
  expect(existsSync(join(bin, corrupt))).toBe(false);
});

it('names a file that the site lacks', async () => {
  const { download } = await releaseSite({ missing: 'kubeadm' });
  await expect(download()).rejects.toThrow('kubeadm.sha256 answered 404');
});
