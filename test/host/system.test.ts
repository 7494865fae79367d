import { expect, it } from 'vitest';
import { describeInSandbox, startSandbox } from './sandbox.js';

const dump = (disabled: string, defaultRuntime: string) => `disabled_plugins = [${disabled}]
    [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "${defaultRuntime}"
          [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
            SystemdCgroup = false
          [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
            SystemdCgroup = true
`;

describeInSandbox('what a host says of its system', () => {
  async function start(config: string) {
    const host = await startSandbox();
    await host.write({
      '/opt/bin/containerd':
        '#!/bin/bash\n[ "$1" = --version ] && echo containerd containerd.io 1.7.24 || cat /run/dump',
      '/run/dump': config,
    });
    const listen = (path: string) =>
      host.sh(`mkdir -p /run/containerd
        perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => $ARGV[0], Listen => 1); fork or sleep 60' ${path}`);
    await host.sh('chmod +x /opt/bin/*');
    await listen('/run/containerd/containerd.sock');
    return { ...host, listen, system: (endpoints = []) => host.machine.inspectSystem(undefined, endpoints, 1000) };
  }

  it.each([
    ['runc', 'systemd'],
    ['nvidia', 'cgroupfs'],
  ])('has the driver of the default runtime, %s', async (runtime, cgroupDriver) => {
    const { system } = await start(dump('', runtime));
    expect((await system()).runtime).toEqual({
      name: 'containerd',
      version: '1.7.24',
      cgroupDriver,
      hasCriDisabled: false,
    });
  });

  it("sees that Docker's containerd has no CRI, and prefers cri-dockerd to it", async () => {
    const { system, listen, machine } = await start(dump('"io.containerd.grpc.v1.cri"', 'runc'));
    expect((await system()).runtime.hasCriDisabled).toBe(true);
    await listen('/run/cri-dockerd.sock');
    expect((await machine.inspect(undefined, true)).joinFacts.criSocket).toBe('unix:///run/cri-dockerd.sock');
    expect((await system()).runtime).toBeUndefined();
  });

  it('names its kubeadm and its runtime, each without the other', async () => {
    const { machine, write, sh } = await start(dump('', 'runc'));
    expect(await machine.inspectKubeadm()).toEqual({ criSocket: 'unix:///run/containerd/containerd.sock' });
    await write({ '/opt/bin/kubeadm': '#!/bin/bash\necho v1.34.3' });
    await sh('chmod +x /opt/bin/kubeadm; rm /run/containerd/containerd.sock');
    expect(await machine.inspectKubeadm()).toEqual({ kubeadm: 'v1.34.3' });
  });

  it('pulls with ctr only if the configuration that its containerd runs with has our mirrors', async () => {
    const { machine, write, sh } = await start('config_path = "/etc/containerd/certs.d"');
    await write({
      '/opt/bin/containerd':
        '#!/bin/bash\ncase $* in *other.toml*dump) ;; *dump) cat /run/dump ;; *) sleep 60; exit ;; esac',
      '/opt/bin/ctr': '#!/bin/bash\necho "${*: -1}" >> /run/pulled',
    });
    await sh('chmod +x /opt/bin/*');
    await machine.puller.pullWithCtr(['first'], () => {});
    await sh(`containerd --config /etc/other.toml &> /dev/null &
      until grep -qx containerd /proc/$!/comm; do sleep 0.01; done`);
    await machine.puller.pullWithCtr(['second'], () => {});
    expect(await sh('cat /run/pulled')).toBe('first');
  });

  it("does not count lost+found as a file in etcd's folder", async () => {
    const { system, write } = await start('');
    await write(['/var/lib/etcd/lost+found/1']);
    expect((await system()).etcdFolderEntry).toBeUndefined();
    await write(['/var/lib/etcd/notes']);
    expect((await system()).etcdFolderEntry).toBe('notes');
  });

  it('tells a refused connection from one that has no route', async () => {
    const { system, sh } = await start('');
    expect((await system(['127.0.0.1:6443'])).connections).toEqual({ '127.0.0.1:6443': 'blocked' });
    await sh('ip link set lo up');
    expect((await system(['127.0.0.1:6443', '[::1]:2379'])).connections).toEqual({
      '127.0.0.1:6443': 'refused',
      '[::1]:2379': 'refused',
    });
  });
});
