import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { balancerOf, fences, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';

const ENCRYPTION = '/etc/kubernetes/pki/encryption.yaml';
const encryption = JSON.stringify({
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'EncryptionConfiguration',
  resources: [
    { resources: ['secrets'], providers: [{ aescbc: { keys: [{ name: 'one', secret: btoa('k'.repeat(32)) }] } }] },
  ],
});

describeOnLab('backup and restore', () => {
  const scene = stage([11, 12, 14, 21, 22], { name: 'restore' });
  const path = (name: string) => join(scene.operator.folder, name);
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script)).stdout;
  const write = (name: string) =>
    scene.lab.kubectl(11, 'create', 'secret', 'generic', name, `--from-literal=is=${name}`);
  const written = async () => (await get(scene.lab, 11, 'secrets')).items.map(({ data }) => atob(data.is));
  const etcdHeader = async () => JSON.parse(await scene.lab.etcdctl(11, 'get', 'nothing', '-w', 'json')).header;

  async function backUpAnotherCluster() {
    const neighbour = new Operator(scene.lab);
    onTestFinished(() => neighbour.leave());
    await neighbour.apply({ masters: [14] });
    await neighbour.succeed('etcd', 'backup', '-o', path('foreign'));
    await scene.lab.scrap(14);
  }

  it('saves private backups, plain and sealed', async () => {
    const { lab, operator } = scene;
    const apiServer = { extraArgs: [{ name: 'encryption-provider-config', value: ENCRYPTION }] };
    const documents = documentsWith(lab, { ClusterConfiguration: { apiServer } });
    await lab.sh(11, `mkdir -p /etc/kubernetes/pki && cat > ${ENCRYPTION}`, { input: encryption });
    await Promise.all([operator.apply({ masters: [11, 12], workers: [21, 22], documents }), backUpAnotherCluster()]);
    await write('before');
    await operator.succeed('etcd', 'backup', '-o', 'plain');
    await operator.succeed('etcd', 'backup', '-o', 'sealed', '--seal');

    for (const name of ['plain', 'sealed']) expect(statSync(path(name)).mode & 0o777).toBe(0o600);
    expect(readFileSync(path('plain')).includes('/registry/secrets/default/before')).toBe(true);
    expect(readFileSync(path('sealed')).includes('/registry/')).toBe(false);
  });

  it("refuses a truncated backup and another cluster's, with nothing stopped", async () => {
    const { operator } = scene;
    writeFileSync(path('truncated'), readFileSync(path('plain')).subarray(0, -4096));
    const servers = () => Promise.all([11, 12].map((n) => sh(n, "pgrep -x 'etcd|kube-apiserver'")));
    const before = await servers();

    expect(await operator.expectExit(3, 'etcd', 'restore', 'truncated', '--yes')).toContain('truncated or damaged');
    expect(await operator.expectExit(3, 'etcd', 'restore', 'foreign', '--yes')).toContain('another cluster');
    expect(await servers()).toEqual(before);
  });

  it('restores in place, keeps the old data, and fences again a host that has left since', async () => {
    const { lab, operator } = scene;
    await write('after');
    await lab.off(22);
    await operator.succeed('node', 'remove', 'h22', '--force', '--yes');
    const old = await etcdHeader();

    await operator.succeed('etcd', 'restore', 'sealed', '--yes');

    expect(await written()).toEqual(['before']);
    const restored = await etcdHeader();
    expect(restored.cluster_id).not.toBe(old.cluster_id);
    expect(restored.revision).toBeGreaterThan(old.revision + 1_000_000);
    await lab.sh(11, 'grep -rq /registry/secrets/default/after /var/lib/etcd/before-*');
    expect(await fences(lab, 11)).toEqual(['h22']);
    await expectLiveCluster(lab, [11, 12], [21]);
    await operator.expectSettled();
  });

  it('restores onto blank hosts when every master is lost', async () => {
    const { lab, operator } = scene;
    await lab.reinstall(11, 12);
    // What the empty etcd leaves, if it is started once more while the snapshot is unpacked.
    const stray = `#!/bin/sh\n[ "$3" != control-plane ] || mkdir -p /var/lib/etcd/member/snap\nexec /usr/bin/kubeadm "$@"\n`;
    await lab.sh(11, 'cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', { input: stray });
    const accepted = [11, 12].flatMap((n) => ['--accept-new-host-key', lab.address(n)]);

    await operator.succeed('etcd', 'restore', 'plain', '--yes', ...accepted);

    expect(await written()).toEqual(['before']);
    await expectLiveCluster(lab, [11, 12], [21]);
    expect(await balancerOf(lab, 21)).toEqual([11, 12]);
    await operator.expectSettled();
  });
});
