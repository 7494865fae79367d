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
