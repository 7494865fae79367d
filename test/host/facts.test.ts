import { expect, it } from 'vitest';
import { etcdManifest, makeCertificate } from './node-files.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const FLAGS_FILE = '/var/lib/kubelet/kubeadm-flags.env';

describeInSandbox('what a host says of its folders', () => {
  async function start() {
    const host = await startSandbox();
    const inspect = () => host.machine.inspect(undefined, false);
    const folders = async () => Object.fromEntries((await inspect()).folders.map(({ kind, path }) => [kind, path]));
    return { ...host, inspect, folders };
  }

  it('is the defaults on a blank host', async () => {
    const { folders } = await start();
    expect(await folders()).toEqual({ kubelet: '/var/lib/kubelet', 'kubelet-pki': '/var/lib/kubelet/pki' });
  });

  it("takes the unit over the flags file, and the running kubelet's command line over both", async () => {
    const { folders, write, sh } = await start();
    await write({ [FLAGS_FILE]: 'KUBELET_KUBEADM_ARGS="--root-dir=/mnt/flags --node-ip=192.0.2.21"\n' });
    expect(await folders()).toEqual({ kubelet: '/mnt/flags', 'kubelet-pki': '/var/lib/kubelet/pki' });

    await write({
      '/run/unit': [
        'ExecStart={ path=/usr/bin/kubelet ; argv[]=/usr/bin/kubelet --config=/etc/kubelet.yaml $KUBELET_EXTRA_ARGS ; }',
        'Environment="KUBELET_CERTS=--cert-dir /mnt/certs"',
        `EnvironmentFiles=${FLAGS_FILE} (ignore_errors=yes)`,
        'EnvironmentFiles=/etc/default/kubelet (ignore_errors=yes)\n',
      ].join('\n'),
      '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS=--root-dir=/mnt/unit/\n# KUBELET_EXTRA_ARGS=--root-dir=/mnt/old\n',
      '/etc/kubelet.yaml': 'podLogsDir: "/mnt/logs"\n',
    });
    expect(await folders()).toEqual({ kubelet: '/mnt/unit', 'kubelet-pki': '/mnt/certs', 'pod-logs': '/mnt/logs' });

    await sh(`cp /bin/bash /tmp/kubelet; mkfifo /tmp/started
      /tmp/kubelet -c 'echo > /tmp/started; sleep 60; :' --root-dir=/mnt/first --root-dir '/mnt/a disk' &
      read -r < /tmp/started`);
    expect(await folders()).toEqual({ kubelet: '/mnt/a disk', 'kubelet-pki': '/var/lib/kubelet/pki' });
  });

  it("follows etcd's flags through its volumes, and looks for its data there", async () => {
    const { folders, inspect, write } = await start();
    const flags = ['--data-dir=/var/lib/etcd', '--wal-dir=/var/lib/etcd/wal'];
    await write({ '/etc/kubernetes/manifests/etcd.yaml': etcdManifest(flags, '/var/lib/etcd', '/mnt/restored') });
    await write(['/var/lib/etcd/member/snap/db']);
    expect(await folders()).toMatchObject({ etcd: '/mnt/restored', 'etcd-wal': '/mnt/restored/wal' });
    expect((await inspect()).hasEtcdData).toBe(false);
    await write(['/mnt/restored/member/snap/db']);
    expect((await inspect()).hasEtcdData).toBe(true);
  });

  it("reads the kubelet's certificate from its own folder, whatever the root-dir", async () => {
    const { inspect, write } = await start();
    const path = '/var/lib/kubelet/pki/kubelet-client-current.pem';
    await write({
      [FLAGS_FILE]: 'KUBELET_KUBEADM_ARGS="--root-dir=/mnt/data"\n',
      [path]: makeCertificate('/O=system:nodes/CN=system:node:w10').pem,
      '/etc/kubernetes/kubelet.conf': `users:\n- user:\n    client-certificate: ${path}\n`,
    });
    expect(await inspect()).toMatchObject({ hostname: 'w1', nodeName: 'w10', certificates: [{ name: path }] });
  });
});

describeInSandbox('what a host says of its health', () => {
  it('has each disk once, by the mount that is on top', async () => {
    const { machine, sh, write } = await startSandbox();
    await sh(`mkdir -p /var/lib/containerd '/mnt/a disk' /var/lib/containers
      mount -t tmpfs -o size=1m small '/mnt/a disk'; head -c 512K /dev/urandom > '/mnt/a disk/half'
      mount --bind -o ro '/mnt/a disk' '/mnt/a disk'; ln -s '/mnt/a disk' /var/lib/kubelet`);
    await write({ '/run/unit': '' });
    expect((await machine.inspect(undefined, false, [], true)).health.disks).toEqual([
      { mountPoint: '/mnt/a disk', usedPercent: 50, isReadOnly: true },
      { mountPoint: '/', usedPercent: expect.any(Number), isReadOnly: false },
    ]);
  });

  it('has no part that serves before kubeadm has run', async () => {
    const { machine } = await startSandbox();
    expect(await machine.upgrader.inspectParts()).toMatchObject([{ part: 'kubelet', serving: false }]);
  });

  it("counts a part's restarts by the logs of its newest pod", async () => {
    const { machine, sh, write } = await startSandbox();
    const logs = (pod: string, ...numbers: number[]) =>
      numbers.map((n) => `/mnt/logs/kube-system_etcd-w1_${pod}/etcd/${n}.log`);
    await write({
      '/var/lib/kubelet/config.yaml': 'podLogsDir: "/mnt/logs"\n',
      '/run/unit': 'MainPID=0\nNRestarts=3\n',
    });
    await write(['etcd', 'kube-scheduler'].map((part) => `/etc/kubernetes/manifests/${part}.yaml`));
    await write([...logs('new', 9, 10), ...logs('old', 40)]);
    await sh('touch -d yesterday /mnt/logs/*_old/etcd');
    expect(await machine.upgrader.inspectParts()).toMatchObject([
      { part: 'etcd', restarts: 10, serving: false },
      { part: 'kube-scheduler', restarts: 0 },
      { part: 'kubelet', restarts: 3 },
    ]);
  });
});
