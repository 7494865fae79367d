import { X509Certificate } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ensureBuild } from '../../../tools/lab/cache.js';
import { ensureClusterImages, hookLog, makeBareScript } from '../../../tools/lab/images/build.js';
import { archiveOf, packLayer, writeLayout } from '../../../tools/lab/images/layout.js';
import { busyboxImage } from '../../../tools/lab/lab.js';
import { writeSealosState } from '../../import/sealos-state.js';
import { eventually, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

/** Nothing listens there. */
const rootfs = '127.0.0.1:1/lab/rootfs:v1';
const NINE_YEARS_H = 9 * 365 * 24;

describeOnLab('an imported cluster whose image is nowhere but on its hosts', () => {
  const scene = stage([11, 12, 21, 22], { name: 'imported' });
  const output = async (n, script) => (await scene.lab.sh(n, script, { reject: false })).stdout;
  const rootfsArchive = async () => archiveOf((await ensureClusterImages(await ensureBuild())).rootfs);

  /** An application whose command is this script. */
  async function applicationOf(name: string, script: string) {
    const folder = join(scene.operator.folder, name);
    mkdirSync(join(folder, 'files/opt'), { recursive: true });
    writeFileSync(join(folder, 'files/install.sh'), script);
    writeFileSync(join(folder, 'files/opt/tool'), '#!/bin/sh\necho tool\n');
    const layer = await packLayer(join(folder, 'files'), join(folder, 'layer'));
    await writeLayout(join(folder, 'layout'), { Cmd: ['bash -e install.sh'] }, [layer]);
    return archiveOf(join(folder, 'layout'));
  }

  it('is made from an image that was loaded, and then left as sealos leaves one', async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 12, 21].map((n) => lab.sh(n, makeBareScript)));
    await operator.succeed('load', '-i', await rootfsArchive(), '--name', rootfs);
    const documents = lab.clusterfileDocuments.replace('etcd:', `certificateValidityPeriod: ${NINE_YEARS_H}h\netcd:`);
    const roster = { masters: [11], workers: [21], spec: { image: [rootfs] }, documents };
    await operator.apply(roster, '--env', 'registryPassword=only-in-the-files');

    for (const n of [11, 21]) await lab.sh(n, 'rm -r /var/lib/muster/images');
    await lab.sh(
      11,
      `set -e
      kubectl -n kube-system delete secret muster-state
      kubectl -n kube-system get configmap kubeadm-config -o yaml | grep -v certificateValidityPeriod | kubectl replace -f -
      mkdir -p /root/.sealos/{lab,other}/pki
      cp /etc/kubernetes/pki/ca.* /root/.sealos/lab/pki
      cp /etc/kubernetes/pki/etcd/ca.* /root/.sealos/other/pki`,
    );
    for (const path of [operator.file, operator.home]) rmSync(path, { recursive: true });
  });

  it('is imported from a state without mounts, into a short Clusterfile', async () => {
    const { operator } = scene;
    writeSealosState(operator, { masters: [11], workers: [21], image: [rootfs] });
    expect(await operator.succeed('import', '--sealos', '.sealos')).toContain(`no copy of ${rootfs}`);
    expect(operator.read()).toContain('maxPerCore: 0');
    expect(operator.read()).not.toMatch(
      /only-in-the-files|kubernetesVersion|staticPodPath|certificatesDir|clientConnection|logging/,
    );
    await operator.expectSettled();
  });

  it('refuses a prepared host without the shim, and one with a containerd of its own', async () => {
    const { lab, operator } = scene;
    const add = () => operator.expectExit(3, 'add', '--nodes', lab.address(22), '-p', 'root-22', '--yes');
    expect(await add()).toContain('no image shim');
    await lab.sh(22, 'rm /usr/bin/kubeadm');
    expect(await add()).toContain('a containerd of its own');
  });

  it("takes a master with a member's files, whose certificates last as long as the others'", async () => {
    const { lab, operator } = scene;
    await operator.succeed('add', '--masters', lab.address(12), '-p', 'root-12', '--yes');
    await expectCluster(lab, [11, 12], [21]);
    const scheduler = `awk '$1 == "client-certificate-data:" { print $2 }' /etc/kubernetes/scheduler.conf | base64 -d`;
    const endOf = async (n, script) => new X509Certificate(await output(n, script)).validTo;
    const first = await endOf(11, 'cat /etc/kubernetes/pki/apiserver.crt');
    for (const script of ['cat /etc/kubernetes/pki/apiserver.crt', 'cat /etc/kubernetes/pki/etcd/peer.crt', scheduler])
      expect(await endOf(12, script), script).toBe(first);
    expect((await operator.json('status')).problems).toEqual([]);
  });

  it('runs an application that calls sealos exec and sealos scp', async () => {
    const { operator } = scene;
    const script = `
      cd opt && sealos scp -r master tool /usr/local/bin/tool
      sealos exec "touch /run/reached" 'echo "it is $(hostname)"' > /run/said
      if sealos exec --ips ${scene.lab.address(21)}:22 false; then exit 1; fi
      sealos images 2> /run/refused || true`;
    await operator.succeed('run', await applicationOf('tool', script), '--cluster', 'lab', '--yes');

    const onEach = (command) => Promise.all([11, 12, 21].map((n) => output(n, command)));
    expect(await onEach('tool')).toEqual(['tool', 'tool', '']);
    expect(await onEach('ls /run/reached')).toEqual(Array(3).fill('/run/reached'));
    expect(await output(11, 'sort /run/said')).toBe('it is h11\nit is h12\nit is h21');
    expect(await output(11, 'cat /run/refused')).toContain('and not "sealos images"');
  });

  it("leaves its first master bare and without sealos's state, and keeps the registry's images", async () => {
    const { lab, operator } = scene;
    const printed = await operator.succeed('delete', '--masters', lab.address(11), '--force');
    await expectCluster(lab, [12], [21]);
    expect(printed).toContain('/root/.sealos/other');
    const paths = '/usr/bin/{containerd,kubelet,registry,image-cri-shim} /var/lib/{sealos,containerd} /root/.sealos/*';
    expect(await output(11, `ls -d ${paths}; grep sealos.hub /etc/hosts`)).toBe('/root/.sealos/other');
    expect(await output(11, `tail -n 3 ${hookLog}`)).toBe('clean-registry\nclean\nclean-cri');
    expect(await tracesOn(lab, 11)).toEqual([]);

    await lab.kubectl(12, 'run', 'after', `--image=${busyboxImage}`);
    await eventually(() => get(lab, 12, 'pod', 'after')).toMatchObject({ status: { phase: 'Running' } });
  });

  it('plans nothing once the image is named by its archive', async () => {
    const { operator } = scene;
    writeFileSync(operator.file, operator.read().replace(rootfs, await rootfsArchive()));
    await operator.expectSettled();
  });
});
