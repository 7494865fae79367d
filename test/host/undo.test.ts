import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const CERTS = '/etc/containerd/certs.d';
const mirrored = (host: string) => ({ mirrors: [`https://${host}`] });

describeInSandbox('what muster writes on a host', () => {
  async function start() {
    const sandbox = await startSandbox();
    return { ...sandbox, call: (text: string) => sandbox.sh(`set +e\n${script(['undo'], {}, text)}`) };
  }

  it('is taken back, and what it replaced returns as it first was', async () => {
    const { call, sh, write, files } = await start();
    await write({ '/etc/theirs': 'theirs' });
    await sh('chmod 600 /etc/theirs');
    await call('write_file a /etc/theirs one && write_file a /etc/theirs two && write_file b "/etc/new/a b/file" x');
    expect(await sh('cat /etc/theirs')).toBe('two');

    await call('undo_all');
    expect(await files()).toEqual(['/etc/theirs']);
    expect(await sh('cat /etc/theirs; stat -c " %a" /etc/theirs; ls -d /etc/ne[w] 2> /dev/null || true')).toBe(
      'theirs 600',
    );
  });

  it("spares the operator's files in a folder that it made, and a tree that was there before", async () => {
    const { call, write, files } = await start();
    await write(['/var/lib/containerd/theirs']);
    await call('write_file a /etc/containerd/config.toml x && own_tree a /var/lib/containerd');
    await write(['/etc/containerd/conf.d/theirs.toml']);
    await call('undo_all');
    expect(await files()).toEqual(['/etc/containerd/conf.d/theirs.toml', '/var/lib/containerd/theirs']);
  });

  it('keeps a change that cannot be taken back for the next try', async () => {
    const { call, sh, files } = await start();
    await call('write_file a /etc/first x && on_undo a second "[ -e /run/may ]"');
    expect(await call('(undo_all) 2>&1; true')).toContain('could not be taken back: a.second');
    await sh('touch /run/may');
    await call('undo_all');
    expect(await files()).toEqual([]);
  });

  it('follows the registries, and is reported only while it is intact', async () => {
    const { machine, sh, write, files } = await start();
    const mark = async () => (await machine.inspect(undefined, false)).marks.registries;
    const hostsFiles = async () => (await files()).filter((path) => path.startsWith(CERTS));
    await write({ [`${CERTS}/quay.io/hosts.toml`]: 'theirs' });

    await machine.releases.configureRegistries({ 'docker.io': mirrored('a'), 'quay.io': mirrored('b') });
    const one = { 'example.com:5000': { ...mirrored('c/v2/project'), ca: 'PEM' } };
    await machine.releases.configureRegistries(one);
    expect(await hostsFiles()).toEqual(
      ['example.com:5000/ca.pem', 'example.com:5000/hosts.toml', 'quay.io/hosts.toml'].map(
        (path) => `${CERTS}/${path}`,
      ),
    );
    expect(await sh(`cat ${CERTS}/quay.io/hosts.toml`)).toBe('theirs');
    expect(await mark()).toBe(JSON.stringify(one));

    await sh(`echo edited >> ${CERTS}/example.com:5000/hosts.toml`);
    expect(await mark()).toBeUndefined();
    await machine.releases.configureRegistries({});
    expect(await hostsFiles()).toEqual([`${CERTS}/quay.io/hosts.toml`]);
  });
});
