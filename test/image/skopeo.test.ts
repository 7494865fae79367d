import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Registry, registryProblem, startRegistry } from '../../tools/lab/images/docker-registry.js';
import { failure, layoutOf, newFolder, newStore, pathsOf, pull, rootfsLabels } from './samples.js';

const problem = process.env.CI ? undefined : registryProblem();
if (problem !== undefined) console.warn(`Skipping the tests against a real registry. ${problem}`);

describe.skipIf(problem)('images that skopeo wrote', () => {
  const folder = newFolder();
  const tls = { certificate: join(folder, 'tls.crt'), key: join(folder, 'tls.key') };
  const trusting = { caFile: tls.certificate };
  const files = ['etc/kept', 'etc/new'];
  let registry: Registry, layout: string, reference: string;

  beforeAll(async () => {
    await execa`openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout ${tls.key} -out ${tls.certificate}`;
    registry = await startRegistry(folder, { tls });
    const config = {
      Labels: rootfsLabels,
      Env: ['PATH=/x', 'a=b=c'],
      Entrypoint: ['/bin/sh', '-c', 'one'],
      Cmd: ['two'],
    };
    layout = await layoutOf(
      [
        [
          ['etc/kept', '1'],
          ['etc/old', '2'],
        ],
        [
          ['etc/.wh.old', ''],
          ['etc/new', '3'],
        ],
      ],
      config,
    );
    reference = await registry.push(`oci:${layout}`, 'team/k8s:v1');
  }, 60_000);
  afterAll(() => registry.stop());
  beforeEach(() => void vi.stubEnv('DOCKER_CONFIG', registry.dockerConfig));

  it.each(['oci', 'v2s2'])('pulls the %s format with a login and a private CA', async (format) => {
    const image = await pull(
      newStore(trusting),
      await registry.push(`oci:${layout}`, `k8s:${format}`, '--format', format),
    );
    expect(image.info).toMatchObject({ type: 'rootfs', kubernetesVersion: 'v1.34.3', commands: ['one', 'two'] });
    expect(image.info.env).toEqual({ a: 'b=c' });
    expect(pathsOf(image.files)).toEqual(files);
    expect(readFileSync(join(image.folder, 'etc/new'), 'utf8')).toBe('3');
  });

  it('names what is wrong', async () => {
    await expect(pull(newStore(), reference)).rejects.toMatchObject(failure('tls'));
    await expect(pull(newStore(trusting), `${reference}0`)).rejects.toMatchObject(failure('not-found'));
    await expect(newStore(trusting).inspect(reference, 'aarch64')).rejects.toMatchObject(failure('architecture'));
    vi.stubEnv('DOCKER_CONFIG', newFolder());
    await expect(pull(newStore(trusting), reference)).rejects.toMatchObject(failure('denied'));
  });

  it('tunnels through HTTPS_PROXY, unless NO_PROXY lists the registry', async () => {
    const tunnels: unknown[] = [];
    const proxy = createServer().on('connect', (request, client) => {
      tunnels.push(request.url);
      const server = connect(Number(registry.host.split(':')[1]), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client
        .on('error', () => server.destroy())
        .pipe(server)
        .on('error', () => client.destroy())
        .pipe(client);
    });
    await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void proxy.close());
    vi.stubEnv('HTTPS_PROXY', `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
    await newStore(trusting).inspect(reference, 'amd64');
    expect(new Set(tunnels.splice(0))).toEqual(new Set([registry.host]));

    vi.stubEnv('NO_PROXY', '127.0.0.1');
    await newStore(trusting).inspect(reference, 'amd64');
    expect(tunnels).toEqual([]);
  });

  it.each(['oci-archive', 'docker-archive'])('reads the %s format, plain or gzipped', async (transport) => {
    const archive = join(newFolder(), 'image.tar');
    await execa`skopeo --insecure-policy copy oci:${layout} ${transport}:${archive}`;
    await execa`gzip --keep ${archive}`;
    for (const path of [archive, `${archive}.gz`]) expect(pathsOf((await pull(newStore(), path)).files)).toEqual(files);
    rmSync(archive);
    await expect(pull(newStore(), archive)).rejects.toMatchObject(failure('archive'));
  });

  it('refuses zstd by name', async () => {
    const archive = join(newFolder(), 'image.tar');
    await execa`skopeo --insecure-policy copy --dest-compress-format zstd oci:${layout} oci-archive:${archive}`;
    await expect(pull(newStore(), archive)).rejects.toMatchObject(failure('zstd'));
  });
});
