import { expect, it } from 'vitest';
import { describeInSandbox, startSandbox } from './sandbox.js';

describeInSandbox('whether a reboot is required', () => {
  it.each([
    ['Debian, with the file', { '/etc/debian_version': '', '/run/reboot-required': '' }, true],
    ['Debian, without it', { '/etc/debian_version': '' }, false],
    ['SUSE', { '/opt/bin/zypper': '', '/run/reboot-needed': '' }, true],
    [
      'dnf, which says yes',
      { '/opt/bin/dnf': 'echo Reboot is required to fully utilize these updates.; exit 1' },
      true,
    ],
    ['needs-restarting, which says no', { '/opt/bin/needs-restarting': 'echo Reboot should not be necessary.' }, false],
    ['dnf, without the plugin', { '/opt/bin/dnf': 'echo No such command: needs-restarting; exit 1' }, undefined],
  ])('on %s', async (_, files, isRebootRequired) => {
    const { machine, sh, write } = await startSandbox();
    await write(files);
    await sh('chmod +x /opt/bin/*');
    expect((await machine.power.inspectBoot(true)).isRebootRequired).toBe(isRebootRequired);
  });
});

describeInSandbox('a reboot', () => {
  const withSystemctl = async (ending: string) => {
    const sandbox = await startSandbox();
    await sandbox.write({
      '/opt/bin/systemctl': `[ $1 != is-active ] || exit 3; echo $* >> /run/calls; ${ending}`,
      '/run/calls': '',
    });
    const { id } = await sandbox.machine.power.inspectBoot();
    await sandbox.sh(': > /run/calls');
    return { ...sandbox, id };
  };

  it.each([
    ['running', false],
    ['degraded', false],
    ['stopping', true],
    ['offline', true],
    ['', true],
  ])('knows from the state "%s" whether it is under way', async (state, isEnding) => {
    const { machine } = await withSystemctl(`echo ${state}; exit 1`);
    expect(await machine.power.inspectBoot()).toMatchObject({ isEnding });
  });

  it('ends only the boot that it was meant for', async () => {
    const { machine, sh, id } = await withSystemctl('');
    await machine.power.reboot('an earlier boot', () => {});
    expect(await sh('cat /run/calls')).toBe('');
    await machine.power.reboot(id, () => {});
    expect(await sh('cat /run/calls')).toBe('reboot');
  });

  it("starts a master's kubelet again if systemd refuses", async () => {
    const { machine, sh, write, id } = await withSystemctl('[ $1 != reboot ] || { echo Operation inhibited; exit 1; }');
    await write(['/etc/kubernetes/manifests/kube-apiserver.yaml']);
    await expect(machine.power.reboot(id, () => {})).rejects.toThrow('Operation inhibited');
    expect(await sh('cat /run/calls')).toBe('stop kubelet\nreboot\nstart kubelet');
  });
});
