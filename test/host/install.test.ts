import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { NEW_PROGRAMS_FOLDER } from '../../src/host/uploads.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const PROGRAMS = [
  { name: 'kubectl', version: 'v1.34.3' },
  { name: 'cni-plugins', version: '1.1.1' },
] as const;

describeInSandbox('the programs that muster installs', () => {
  async function start() {
    const { machine, sh, write } = await startSandbox();
    await sh('mount -t tmpfs local /usr/local');
    await write({ '/tmp/cni/bridge': 'ours', '/tmp/cni/loopback': 'ours', '/tmp/cni/README': '' });
    await sh('chmod +x /tmp/cni/{bridge,loopback}');
    const upload = async () => {
      await write({ [`${NEW_PROGRAMS_FOLDER}/kubectl`]: 'ours' });
      await sh(`tar -C /tmp/cni -czf ${NEW_PROGRAMS_FOLDER}/cni-plugins .`);
    };
    await upload();
    return {
      machine,
      sh,
      write,
      upload,
      install: () => machine.releases.install(PROGRAMS, 'v1.34.3', { cluster: {}, kubelet: {} } as never, () => {}),
      remove: () => sh(`set +e\n${script(['undo'], {}, 'undo_all')}`),
      list: async () => (await sh('find /usr/local /opt -mindepth 1 ! -path "/opt/bin*" | sort')).split('\n'),
    };
  }

  it('are executable, and leave no upload or draft behind', async () => {
    const { install, remove, list, sh } = await start();
    await install();
    const programs = ['/opt/cni/bin/bridge', '/opt/cni/bin/loopback', '/usr/local/bin/kubectl'];
    expect(await list()).toEqual(['/opt/cni', '/opt/cni/bin', '/usr/local/bin', ...programs].sort());
    expect(await sh(`stat -c %a ${programs.join(' ')}`)).toBe('755\n755\n755');
    await remove();
    expect(await list()).toEqual(['']);
  });

  it("spare the operator's CNI plugins, and give way to what they replaced", async () => {
    const { install, remove, list, sh, write } = await start();
    await write({ '/opt/cni/bin/bridge': 'theirs ', '/usr/local/bin/kubectl': 'theirs' });
    await install();
    expect(await sh('cat /opt/cni/bin/bridge /usr/local/bin/kubectl')).toBe('theirs ours');
    await remove();
    expect(await sh('cat /opt/cni/bin/bridge /usr/local/bin/kubectl')).toBe('theirs theirs');
    expect(await list()).not.toContain('/opt/cni/bin/loopback');
  });

  it('need no writable /usr/local if they are only the CNI plugins', async () => {
    const { machine, sh, remove, list } = await start();
    const plugins = PROGRAMS.slice(1);
    const { folder } = machine.releases.uploadsFor(plugins);
    await sh(`rm -r ${NEW_PROGRAMS_FOLDER}; mount -o remount,ro /usr/local
      mkdir -p ${folder}; tar -C /tmp/cni -czf ${folder}/cni-plugins .`);
    await machine.releases.install(plugins, 'v1.34.3', { cluster: {}, kubelet: {} } as never, () => {});
    expect(await list()).toContain('/opt/cni/bin/loopback');
    await remove();
    expect(await list()).toEqual(['']);
  });

  it('can be sent and installed again after an archive failed to unpack', async () => {
    const { machine, install, upload, list, write } = await start();
    await write({ [`${NEW_PROGRAMS_FOLDER}/cni-plugins`]: 'no archive' });
    await expect(install()).rejects.toThrow('not in gzip format');
    expect([...(await machine.releases.uploadsFor(PROGRAMS).list()).keys()]).toContain('cni-plugins');
    await upload();
    await install();
    expect(await list()).toContain('/opt/cni/bin/loopback');
  });
});
