import { afterAll, beforeAll, expect, it } from 'vitest';
import { Lab } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const CONFIG = '/etc/containerd/config.toml';
const SYSTEMD_DRIVER = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }`;

describeOnLab('prepared hosts', () => {
  let lab: Lab;
  let operator: Operator;
  const blocked = async () => JSON.parse((await operator.muster('plan', '--json')).stdout).blocked;

  beforeAll(async () => {
    lab = await Lab.start();
    operator = new Operator(lab);
    await lab.on(11, 21);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('become a master though etcd has a disk of its own', async () => {
    await lab.sh(11, 'mkdir -p /var/lib/etcd && mount -t tmpfs disk /var/lib/etcd && mkdir /var/lib/etcd/lost+found');
    await operator.apply({ masters: [11] });
    expect(await lab.etcdctl(11, 'member', 'list')).toContain('h11');
  });

  it('have all that would stop a join named in one plan', async () => {
    await lab.sh(21, `cp ${CONFIG} /root/config; echo '${SYSTEMD_DRIVER}' >> ${CONFIG}; sysctl net.ipv4.ip_forward=0`);
    await lab.sh(11, `iptables -I INPUT -s ${lab.address(21)} -j DROP`);
    operator.write({ masters: [11], workers: [21] });
    expect(await blocked()).toMatchObject([
      { code: 'sysctl' },
      { code: 'cgroup-driver', message: expect.stringMatching(/systemd.*cgroupfs/) },
      { code: 'cannot-reach', message: expect.stringContaining(`${lab.address(11)}:6443`) },
    ]);

    await lab.sh(11, `iptables -D INPUT -s ${lab.address(21)} -j DROP`);
    await lab.sh(21, `echo 'disabled_plugins = ["cri"]' > ${CONFIG}; sysctl net.ipv4.ip_forward=1`);
    expect(await blocked()).toMatchObject([{ code: 'no-runtime', message: expect.stringContaining('CRI') }]);
    await lab.sh(21, `mv /root/config ${CONFIG}`);
  });

  it("fail a join with the kubelet's own error, when its flag is wrong", async () => {
    const flag = 'nodeRegistration: { kubeletExtraArgs: [{ name: max-pods, value: many }] }';
    const documents = `${lab.clusterfileDocuments}---\napiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\n${flag}\n`;
    operator.write({ masters: [11], workers: [21], documents });
    expect(await operator.expectExit(1, 'apply', '--yes')).toMatch(/max-pods.*Its kubelet stopped/s);
  });

  it("join once that is fixed, and lose the kubelet's cgroups with their wipe", async () => {
    const cgroups = async () => (await lab.sh(21, 'find /sys/fs/cgroup -name "kubepods*"')).stdout;
    await operator.apply({ masters: [11], workers: [21] });
    expect(await lab.kubectl(11, 'get', 'node', 'h21')).toMatch(/h21 +Ready/);
    expect(await cgroups()).not.toBe('');
    await operator.apply({ masters: [11] }, '--delete-local-data');
    expect(await cgroups()).toBe('');
  });
});
