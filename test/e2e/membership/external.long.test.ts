import { expect, it } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

describeOnLab("a cluster with the user's own etcd and endpoint", () => {
  const scene = stage([11, 12, 21, 31], { name: 'external' });
  const etcdctl = async (...args: string[]) => (await scene.lab.sh(31, `/opt/lab/etcdctl ${args.join(' ')}`)).stdout;
  let documents: string;

  it('is created with no balancer and no etcd of its own', async () => {
    const { lab, operator } = scene;
    const url = `http://${lab.address(31)}:2379`;
    await lab.sh(
      31,
      `systemd-run --unit theirs ctr -n k8s.io run --rm --net-host "$(ctr -n k8s.io images ls -q | grep -m1 /etcd:)" etcd \
         etcd --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls ${url}`,
    );
    await eventually(() => etcdctl('member', 'list').catch(String)).toContain('started');
    documents = lab.clusterfileDocuments.replace(
      /^etcd:\n( .*\n)+/m,
      `etcd: {external: {endpoints: ['${url}']}}\ncontrolPlaneEndpoint: ${lab.address(11)}:6443\n`,
    );
    // The lab's etcd is a few patch releases older than this kubeadm likes.
    for (const kind of ['InitConfiguration', 'JoinConfiguration']) {
      documents += `---\napiVersion: kubeadm.k8s.io/v1beta4\nkind: ${kind}\nnodeRegistration: {ignorePreflightErrors: [ExternalEtcdVersion]}\n`;
    }

    expect(await operator.apply({ masters: [11, 12], workers: [21], documents })).toContain('muster does not manage');
    await eventually(() => nodes(lab, 11)).toEqual({ h11: true, h12: true, h21: true });
    expect(await etcdctl('get', '--keys-only', '/registry/minions/h21')).toContain('h21');
    expect(
      (await lab.sh(21, 'ls /etc/kubernetes/manifests; grep apiserver /etc/hosts', { reject: false })).stdout,
    ).toBe('');
    await eventually(() => operator.json('status'), 30).toMatchObject({
      healthy: true,
      problems: [],
      etcd: { quorum: true, members: [] },
    });
  });

  it('is imported, with nothing to do afterwards', async () => {
    const { lab } = scene;
    await lab.kubectl(11, '-n', 'kube-system', 'delete', 'secret', 'muster-state');
    const heir = new Operator(lab);
    await heir.succeed('import', '--from', `root@${lab.address(12)}`, '-i', lab.keyPath);
    await heir.expectSettled();
    expect(await heir.states()).toEqual({ h11: 'ready', h12: 'ready', h21: 'ready' });
    heir.leave();
  });

  it('refuses to remove the master that is the endpoint, and removes the other without touching etcd', async () => {
    const { lab, operator } = scene;
    expect(await operator.expectExit(3, 'node', 'remove', 'h11', '--yes')).toContain("the cluster's endpoint");
    expect(await operator.succeed('node', 'remove', 'h12', '--yes')).not.toContain('etcd-member-remove');
    expect(await nodes(lab, 11)).toEqual({ h11: true, h21: true });
    expect(await tracesOn(lab, 12)).toEqual([]);
    expect(await etcdctl('member', 'list')).toContain('started');
  });
});
