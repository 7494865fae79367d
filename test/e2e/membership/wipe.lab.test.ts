import { expect, it } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { eventually, expectCluster, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const OPERATORS_FILES = [
  '/etc/cni/net.d/05-mine.conf',
  '/etc/kubernetes/encryption.yaml',
  '/etc/kubernetes/patches/etcd+merge.yaml',
  '/etc/kubernetes/pki/oidc.key',
];

describeOnLab('what a wipe takes', () => {
  const scene = stage([11, 21, 22, 23], { name: 'wipe' });
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script)).stdout;
  const filesIn = async (n: number, folder: string) => (await sh(n, `find ${folder} -mindepth 1 | sort`)).split('\n');

  /** The lab's documents, with a root-dir for the kubelets of one kind of configuration. */
  function withRootDir(kind: string, value: string) {
    const documents = parseAllDocuments(scene.lab.clusterfileDocuments).map((document) => document.toJS());
    const { apiVersion } = documents.find((document) => document.kind === 'ClusterConfiguration');
    const kubeletExtraArgs = apiVersion.endsWith('v1beta4') ? [{ name: 'root-dir', value }] : { 'root-dir': value };
    const own = documents.find((document) => document.kind === kind);
    return [
      ...documents.filter((document) => document !== own),
      { apiVersion, kind, ...own, nodeRegistration: { kubeletExtraArgs } },
    ]
      .map((document) => `---\n${stringify(document)}`)
      .join('');
  }

  async function wipeOf(n: number) {
    const { steps } = await scene.operator.json('plan');
    return steps.find(({ kind, name }) => kind === 'ssh-cleanup' && name === `h${n}`);
  }

  it('refuses hosts that share a machine ID, as no two fresh ones do', async () => {
    const { operator } = scene;
    const ids = await Promise.all([11, 21, 22, 23].map((n) => sh(n, 'cat /etc/machine-id')));
    expect(new Set(ids).size).toBe(4);

    await sh(22, `echo ${ids[1]} > /etc/machine-id`);
    operator.write({ masters: [11], workers: [21, 22] });
    const { blocked } = await operator.json('plan');
    expect(blocked.map(({ code }) => code)).toEqual(['duplicate-machine-id', 'duplicate-machine-id']);
    await sh(22, `echo ${ids[2]} > /etc/machine-id`);
  });

  it("leaves the operator's files when it undoes an init that failed", async () => {
    const { lab, operator } = scene;
    await sh(11, `for file in ${OPERATORS_FILES.join(' ')}; do echo mine | install -D /dev/stdin $file; done`);
    // It fails after it has made its keys, so that there is something to undo.
    const failing = `#!/bin/sh\n[ "$1" = init ] || exec /usr/bin/kubeadm "$@"\nshift $(($# - 1))\n/usr/bin/kubeadm init phase certs all --config "$1" && touch /run/made-keys\nexit 1\n`;
    await lab.sh(11, 'install /dev/stdin /usr/local/bin/kubeadm', { input: failing });
    operator.write({ masters: [11] });
    expect(await operator.expectExit(1, 'apply', '--yes')).toContain('The join was undone');
    expect((await tracesOn(lab, 11)).sort()).toEqual(OPERATORS_FILES);
    await sh(11, 'rm /run/made-keys /usr/local/bin/kubeadm');
  });

  it('builds a cluster whose kubelets get their folders from the file, from a unit, and by default', async () => {
    const { lab, operator } = scene;
    await sh(
      22,
      `printf '[Service]\\nExecStart=\\n%s --root-dir=/var/unit\\n' "$(grep -h '^ExecStart=.' /etc/systemd/system/kubelet.service.d/*)" \\
         > /etc/systemd/system/kubelet.service.d/20-root.conf
       systemctl daemon-reload`,
    );
    await sh(11, 'mkdir -p /var/shared/plugins && touch /var/shared/{mine,plugins/mine}');
    await operator.apply({
      masters: [11],
      workers: [21, 22, 23],
      documents: withRootDir('InitConfiguration', '/var/shared'),
    });
    await expectCluster(lab, [11], [21, 22, 23]);
    await eventually(() => sh(22, 'grep -c " /var/unit/pods/" /proc/mounts; :')).not.toBe('0');
    await eventually(() => sh(11, 'grep -c " /var/shared/pods/" /proc/mounts; :')).not.toBe('0');
    // It has to be off for a while before it can be forced out.
    await lab.off(23);
  });

  it('wipes the folder that a host used and not the one that the file now names, and keeps a shared kubeconfig', async () => {
    const { lab, operator } = scene;
    const admin = await sh(11, 'cat /etc/kubernetes/admin.conf');
    const other =
      'clusters:\n- cluster:\n    certificate-authority: /home/ops/ca.crt\n    server: https://other.example\n  name: other\n';
    await lab.sh(21, 'install -D /dev/stdin /home/ops/.kube/config', { input: admin.replace('clusters:\n', other) });
    await lab.sh(21, 'install -D /dev/stdin /root/.kube/config', { input: admin });
    await sh(21, 'mkdir -p /mnt/data/plugins_registry && touch /mnt/data/{rows,plugins_registry/mine}');
    const before = await filesIn(21, '/mnt/data');

    operator.write({ masters: [11], workers: [22, 23], documents: withRootDir('JoinConfiguration', '/mnt/data') });
    const { notes } = await wipeOf(21);
    expect(notes.join()).toContain('/var/lib/kubelet');
    expect(notes.join()).not.toContain('/mnt/data');
    await operator.succeed('apply', '--yes');

    expect(await tracesOn(lab, 21)).toEqual([]);
    expect(await filesIn(21, '/mnt/data')).toEqual(before);
    expect(await sh(21, 'cat /home/ops/.kube/config')).toContain('other.example');
  });

  it('forgets a host that was forced out, reset by hand and given other work', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'remove', lab.address(23), '--force', '--yes');
    await lab.on(23);
    await sh(
      23,
      `kubeadm reset --force
       echo other | install -D /dev/stdin /var/lib/kubelet/other-work
       echo other | install -D /dev/stdin /etc/cni/net.d/10-flannel.conflist
       iptables -N KUBE-OTHER-WORK`,
    );
    expect(await wipeOf(23)).toBeUndefined();
    await operator.succeed('apply', '--yes');

    expect(await sh(23, 'cat /var/lib/kubelet/other-work /etc/cni/net.d/10-flannel.conflist')).toBe('other\nother');
    expect(await sh(23, 'iptables-save')).toContain('KUBE-OTHER-WORK');
    expect(Object.keys(await operator.states())).toEqual(['h11', 'h22']);
    expect(Object.keys(await nodes(lab, 11))).toEqual(['h11', 'h22']);
  });

  it("leaves no key, token or mount after a reset, and all of the operator's files", async () => {
    const { lab, operator } = scene;
    const shown = await operator.succeed('reset', '--yes');
    for (const path of ['/var/shared', '/var/unit', '/etc/kubernetes/encryption.yaml']) expect(shown).toContain(path);

    expect((await tracesOn(lab, 11)).sort()).toEqual(OPERATORS_FILES);
    expect(await sh(11, `cat ${OPERATORS_FILES.join(' ')} | uniq`)).toBe('mine');
    expect(await filesIn(11, '/var/shared')).toEqual([
      '/var/shared/mine',
      '/var/shared/plugins',
      '/var/shared/plugins/mine',
    ]);
    expect(await tracesOn(lab, 22)).toEqual([]);
    expect(await sh(22, 'ls -A /var/unit')).toBe('');
    for (const n of [11, 22]) expect(await sh(n, 'cat /proc/mounts')).not.toMatch(/\/var\/(shared|unit)\//);
  });
});
