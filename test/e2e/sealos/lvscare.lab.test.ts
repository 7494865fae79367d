import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { balancerValues } from '../../../src/host/balancer/balancer.js';
import { script } from '../../../src/host/exec/script.js';
import { parseFacts } from '../../../src/host/facts.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const [vip, worker, m1, m2] = ['10.103.97.2', '192.0.2.21', '192.0.2.11', '192.0.2.12'];
const lvscare = { kind: 'lvscare', image: 'lab.invalid/lvscare:v5', vip };
const manifests = '/etc/kubernetes/manifests';
const flagsFor = (...masters) =>
  `--vs ${vip}:6443 --health-path /healthz --health-schem https ${masters.map((each) => `--rs ${each}:6443`).join(' ')}`;

// The lab has no IPVS, so no pod runs, and a script that notes its arguments stands in for the image's sealctl.
describeOnLab("what lvscare needs on a worker's disk", () => {
  const scene = stage([21], { name: 'lvscare' });
  const sh = async (text, input?) => (await scene.lab.sh(21, text, { input })).stdout;
  const write = (call, balancer) =>
    sh('bash', script(['balancer'], balancerValues(balancer, { apiPort: 6443 }, worker), call));

  async function facts() {
    const names = 'apiserver.cluster.local lvscare.node.ip';
    const values = { etcd_dir: '/var/lib/etcd', kubelet_dir: '/var/lib/kubelet', names, with_join_facts: false };
    return parseFacts(await sh('bash', script(['facts'], values)), { asked: 0, answered: 0 });
  }

  beforeAll(async () => {
    const sealctl = '#!/bin/sh\necho "$LVSCARE_NODE_IP $*" >> /run/sealctl.log\n';
    await sh('systemctl stop kubelet; install -D <(cat) /var/lib/sealos/data/lab/rootfs/opt/sealctl', sealctl);
  });

  it('is the rule, the names and the pod, before the join', async () => {
    await write('boot_lvscare', { ...lvscare, masters: [m1, m2] });
    expect(await sh('cat /run/sealctl.log')).toBe(`${worker} ipvs ${flagsFor(m1, m2)} --run-once`);
    expect((await facts()).resolves).toEqual({ 'apiserver.cluster.local': vip, 'lvscare.node.ip': worker });
    expect(parse(await sh(`cat ${manifests}/kube-sealos-lvscare.yaml`)).spec).toMatchObject({
      hostNetwork: true,
      containers: [
        {
          image: lvscare.image,
          command: ['/usr/bin/lvscare'],
          args: ['care', ...flagsFor(m1, m2).split(' ')],
          securityContext: { privileged: true },
        },
      ],
    });
  });

  it('follows the masters, and is read back', async () => {
    await write('update_balancer', { ...lvscare, masters: [m2] });
    expect((await facts()).balancer).toEqual({ ...lvscare, masters: [m2] });
  });

  it('gives way to haproxy, and takes its place again', async () => {
    await sh('touch /etc/kubernetes/kubelet.conf');
    await write('update_balancer', { kind: 'haproxy', image: 'haproxy:lts', masters: [m2] });
    expect(await sh(`ls ${manifests}`)).toBe('muster-balancer.yaml');
    expect(await facts()).toMatchObject({
      balancer: { kind: 'haproxy', image: 'haproxy:lts' },
      resolves: { 'apiserver.cluster.local': '127.0.0.1' },
    });

    await write('update_balancer', { ...lvscare, masters: [m1] });
    expect(await sh(`ls ${manifests}`)).toBe('kube-sealos-lvscare.yaml');
    expect(await sh('tail -1 /run/sealctl.log')).toContain(flagsFor(m1));
    expect(await facts()).toMatchObject({ balancer: lvscare, resolves: { 'apiserver.cluster.local': vip } });
  });
});
