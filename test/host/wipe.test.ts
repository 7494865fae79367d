import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import type { HostRecord } from '../../src/model/record.js';
import { chooseWipeScope, summarisePreexisting } from '../../src/plan/safety/wipe-scope.js';
import { KUBEADM_FILES, kubeconfig, kubeletFiles, makeCertificate, POD } from './node-files.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const OPERATORS_FILES = [
  '/etc/cni/net.d/05-mine.conf',
  '/etc/kubernetes/encryption.yaml',
  '/etc/kubernetes/manifests/kube-vip.yaml',
  '/etc/kubernetes/patches/etcd+merge.yaml',
  '/etc/kubernetes/pki/oidc.key',
  '/var/lib/kubelet/config.json',
];

describeInSandbox('a wipe', () => {
  const [ours, theirs] = [makeCertificate('/CN=kubernetes'), makeCertificate('/CN=kubernetes')];
  const byData = ({ pem }) => ({ 'certificate-authority-data': btoa(pem) });

  async function start(record: Partial<HostRecord> = {}) {
    const sandbox = await startSandbox();
    const { machine, write, sh } = sandbox;
    const host = { machineId: 'id of w1', ca: ours.fingerprint, etcdDataDir: '/var/lib/etcd', ...record } as HostRecord;
    return {
      ...sandbox,
      async takeInventory() {
        Object.assign(host, summarisePreexisting(await machine.takeInventory(host.usedFolders ?? [])));
        // A file's time is coarser than these tests are quick.
        await sh('sleep 0.02');
      },
      async join(root = '/var/lib/kubelet') {
        await write([...KUBEADM_FILES, ...kubeletFiles(root), `${host.etcdDataDir}/member/snap/db`]);
        await write({ '/etc/kubernetes/pki/ca.crt': ours.pem });
      },
      async wipe({ scope = {}, clones = [] } = {}) {
        const chosen = chooseWipeScope(host, await machine.inspect(undefined, false));
        return machine.wipe(host, { scope: { ...chosen, ...scope }, clones }, () => {});
      },
    };
  }

  it('takes all that came with the join and nothing that was there before, however often it runs', async () => {
    const { write, sh, takeInventory, join, wipe, files } = await start();
    await write(OPERATORS_FILES);
    await sh('mkdir /etc/kubernetes/tmp');
    await takeInventory();
    await join();
    await write(['/etc/cni/net.d/10-unheard-of.conf', '/etc/kubernetes/.hidden', '/var/lib/kubelet/-new\nname']);
    expect(await wipe()).toEqual([]);
    expect(await files()).toEqual(OPERATORS_FILES);
    expect(await sh('ls /etc/kubernetes/pki /var/lib/kubelet; ls -d /etc/kubernetes/tmp')).not.toMatch(/etcd|pods/);
    await wipe();
    expect(await files()).toEqual(OPERATORS_FILES);
  });

  it("takes sealos's state of this cluster, and names that of any other", async () => {
    const { write, join, wipe, files } = await start();
    await join();
    const stateOf = (folder, { pem }) => ({ [`${folder}/pki/ca.crt`]: pem, [`${folder}/Clusterfile`]: 'passwd: x' });
    const other = stateOf('/root/.sealos/other', theirs);
    await write({ ...stateOf('/root/.sealos/default', ours), ...stateOf('/home/ops/.sealos/prod', ours), ...other });
    expect(await wipe()).toEqual(['/root/.sealos/other']);
    expect(await files()).toEqual(Object.keys(other).sort());
  });

  it('spares more than the record has room for', async () => {
    const { sh, takeInventory, join, wipe, files } = await start();
    await sh('mkdir -p /etc/kubernetes/pki; touch /etc/kubernetes/pki/user-{1..300}.key');
    const before = await files();
    await takeInventory();
    await join();
    await wipe();
    expect(await files()).toEqual(before);
  });

  it("takes an earlier cluster's file only if kubeadm has overwritten it", async () => {
    const { write, takeInventory, join, wipe, files } = await start();
    await write(['/etc/kubernetes/pki/sa.key', '/etc/kubernetes/pki/front-proxy-ca.key', '/etc/kubernetes/audit.yaml']);
    await takeInventory();
    await join();
    await write(['/etc/kubernetes/audit.yaml']);
    await wipe();
    expect(await files()).toEqual(['/etc/kubernetes/audit.yaml', '/etc/kubernetes/pki/front-proxy-ca.key']);
  });

  it.each([
    ['nobody made a list', {}],
    ['the record has a list and the host has none', { preexisting: [] }],
  ])('takes only known names, and says what it kept, where %s', async (_, record) => {
    const { write, join, wipe, files } = await start(record);
    await write(OPERATORS_FILES);
    await join();
    expect(await wipe()).toEqual(expect.arrayContaining(['/etc/kubernetes/pki/oidc.key', '/etc/kubernetes/patches']));
    expect(await files()).toEqual(OPERATORS_FILES);
  });

  it('takes the files that muster copied, wherever they are, and not those that it found in place', async () => {
    const { machine, write, takeInventory, wipe, files } = await start();
    await write(['/etc/kubernetes/enc/README', '/etc/audit/policy.yaml']);
    await takeInventory();
    const paths = [
      '/etc/kubernetes/enc/keys.yaml',
      '/etc/kubernetes/authz/config.yaml',
      '/etc/authn/config.yaml',
      '/etc/audit/policy.yaml',
    ];
    await machine.placeServerFiles(Object.fromEntries(paths.map((path) => [path, btoa('secret')])));
    expect(await files()).toEqual(expect.arrayContaining(paths));
    expect(await wipe()).toEqual([]);
    expect(await files()).toEqual(['/etc/audit/policy.yaml', '/etc/kubernetes/enc/README']);
  });

  it("takes only the kubelet's and etcd's own from a disk that they share, and unmounts only the pods' volumes", async () => {
    const record = { usedFolders: [{ kind: 'kubelet', path: '/data' } as const], etcdDataDir: '/data' };
    const { write, sh, takeInventory, join, wipe, files } = await start(record);
    await write(['/data/plugins/mine.jar']);
    await takeInventory();
    await join('/data');
    await write(['/data/config.yaml', '/data/snapshot.db', '/mnt/volume/rows']);
    await sh(`mkdir /data/disk '/data/pods/${POD}/a volume'
      mount --bind /mnt/volume /data/disk; mount --bind /mnt/volume '/data/pods/${POD}/a volume'`);
    await wipe();
    expect(await files()).toEqual([
      ...['/data/config.yaml', '/data/disk/rows', '/data/plugins/mine.jar', '/data/snapshot.db'],
      '/mnt/volume/rows',
    ]);
  });

  it('fails on a volume that stays mounted, spares its data, and finishes later', async () => {
    const { write, sh, join, wipe, files } = await start({ usedFolders: [{ kind: 'kubelet', path: '/data' }] });
    const volume = `/data/pods/${POD}/volume`;
    await join('/data');
    await write(['/mnt/volume/rows']);
    await sh(`mkdir ${volume}; mount --bind /mnt/volume ${volume}; cd ${volume}; sleep 60 & echo $! > /run/holder`);
    const holder = await sh('cat /run/holder');
    await expect(wipe()).rejects.toThrow(
      `${volume} is still mounted, and its data was spared; process ${holder} (sleep) uses it`,
    );
    expect(await files()).toEqual([`${volume}/rows`, '/mnt/volume/rows']);
    await sh('kill $(< /run/holder)');
    await wipe();
    expect(await sh('find /data /mnt -mindepth 1')).toBe('/mnt/volume\n/mnt/volume/rows');
  });

  it('waits for a volume that is busy for a moment', async () => {
    const { sh, join, wipe, files } = await start();
    const volume = `/var/lib/kubelet/pods/${POD}/volume`;
    await join();
    await sh(`mkdir -p ${volume} /var/lib/muster/rollback; mount -t tmpfs token ${volume}; cd ${volume}
      { while [ -e /var/lib/muster/rollback ]; do sleep 0.05; done; sleep 2; } &> /dev/null &`);
    await wipe();
    expect(await files()).toEqual([]);
  });

  it('leaves mounts and links that were there before, and takes its keys from behind them', async () => {
    const { write, sh, takeInventory, join, wipe, files } = await start();
    await write(['/mnt/pki/mine.key', '/mnt/kubelet/seccomp/profile', '/mnt/certs/mine.crt']);
    await sh(`mkdir -p /etc/kubernetes/pki /mnt/kubelet/cache; ln -s /mnt/kubelet /var/lib/kubelet
      mount --bind /mnt/pki /etc/kubernetes/pki; ln -s /mnt/certs /mnt/kubelet/pki
      mount -t tmpfs cache /mnt/kubelet/cache; touch /mnt/kubelet/cache/entry`);
    const before = await files();
    await takeInventory();
    await join();
    await wipe();
    expect(await files()).toEqual(before);
  });

  it("puts back what an image's clean hooks delete, even when they fail", async () => {
    const { write, sh, takeInventory, join, wipe, files } = await start();
    const uninstall = '/var/lib/muster/images/uninstall';
    await write(OPERATORS_FILES);
    await sh('chmod 600 /etc/kubernetes/pki/oidc.key');
    await takeInventory();
    await join();
    await write({ [uninstall]: 'rm -rf /etc/kubernetes /etc/cni /var/lib/kubelet; false' });
    await expect(wipe()).rejects.toThrow('Cleanup failed');
    expect(await files()).toEqual(expect.arrayContaining(OPERATORS_FILES));
    await write({ [uninstall]: 'rm -rf /etc/kubernetes /var/lib/muster/images' });
    await wipe();
    expect(await files()).toEqual(OPERATORS_FILES);
    expect(await sh('stat -c %a /etc/kubernetes/pki/oidc.key')).toBe('600');
  });

  it('deletes a kubeconfig only with proof that it serves this cluster alone', async () => {
    const { write, sh, takeInventory, join, wipe, files } = await start();
    const homes = (configs: Record<string, string>) =>
      Object.fromEntries(Object.entries(configs).map(([user, text]) => [`/home/${user}/.kube/config`, text]));
    const alone = kubeconfig(byData(ours));
    const earlier = homes({ earlier: stringify(alone) });
    await write({ ...earlier, ...homes({ overwritten: stringify(kubeconfig(byData(theirs))) }) });
    await takeInventory();
    await join();
    const staying = homes({
      'ca-by-path': stringify(kubeconfig(byData(ours), { 'certificate-authority': '/home/ca.crt' })),
      'public-ca': stringify(kubeconfig(byData(ours), {})),
      'same-name': stringify(kubeconfig({ 'insecure-skip-tls-verify': true })),
      'one-line': JSON.stringify(kubeconfig(byData(ours), byData(theirs))),
      'other-context': stringify({ ...alone, contexts: kubeconfig({}, {}).contexts }),
      theirs: stringify(kubeconfig(byData(theirs))),
    });
    const going = homes({
      overwritten: stringify(alone),
      json: JSON.stringify(alone, undefined, 2),
      path: stringify(kubeconfig({ 'certificate-authority': '/etc/kubernetes/pki/ca.crt' })),
    });
    await write({ ...staying, ...going });
    await sh('mkdir /root/.kube; ln -s /etc/kubernetes/admin.conf /root/.kube/config');
    await wipe();
    expect(await files()).toEqual(Object.keys({ ...earlier, ...staying }).sort());
  });

  it('moves an admin.conf that has been given other clusters', async () => {
    const { write, join, wipe, files } = await start();
    await join();
    await write({ '/etc/kubernetes/admin.conf': stringify(kubeconfig(byData(ours), byData(theirs))) });
    expect(await wipe()).toEqual(['/root/.kube/admin.conf']);
    expect(await files()).toEqual(['/root/.kube/admin.conf']);
  });

  it('touches nothing on another machine, a clone, or a member of another cluster', async () => {
    const { write, sh, join, wipe, files } = await start();
    await join();
    const before = await files();
    await sh('hostname W2');
    await expect(wipe({ clones: ['w2'] })).rejects.toThrow('its clone w2');

    // A hostname may come with the address, as it does from DHCP.
    await sh('hostname w1');
    const { pem } = makeCertificate('/O=system:nodes/CN=system:node:w2');
    await write({ '/etc/kubernetes/kubelet.conf': `    client-certificate-data: ${btoa(pem)}\n` });
    await expect(wipe({ clones: ['w2'] })).rejects.toThrow('its clone w2');

    await write({ '/etc/kubernetes/pki/ca.crt': theirs.pem });
    await expect(wipe()).rejects.toThrow('another cluster');
    await write({ '/etc/machine-id': 'another' });
    await expect(wipe()).rejects.toThrow('not the recorded machine');
    expect(await files()).toEqual(before);
  });

  it('cannot be aimed at other files by an edited record', async () => {
    const { write, sh, takeInventory, wipe, files } = await start();
    await write(['/home/ops/plugins/mine', '/home/ops/notes', '/mnt/store/member/snap/db']);
    const before = await files();
    await takeInventory();
    const shared = (kind: string, path: string) => ({ scope: { sharedFolders: [{ kind, path }] } });
    await expect(wipe({ scope: { folders: ['/home/ops'] } })).rejects.toThrow('not a folder that may be emptied');
    for (const [kind, path] of [
      ['state', '/home/ops'],
      ['', '/home/ops'],
      ['kubelet', '/'],
      ['etcd', '/var/lib/../../mnt/store'],
      ['etcd', '$(rm /home/ops/notes)'],
    ])
      await expect(wipe(shared(kind, path))).rejects.toThrow('cannot be a folder of Kubernetes');

    await sh('exec 3< /mnt/store/member/snap/db; sleep 60 &');
    await expect(wipe(shared('etcd', '/mnt/store'))).rejects.toThrow('/mnt/store/member/snap/db open');
    const spared = ['/home/x[$(rm /home/ops/notes)]/y', '*', '', '/'];
    await wipe({ scope: { ...shared('kubelet', '/home/ops').scope, files: ['/home/ops/notes'], spared } });
    expect(await files()).toEqual(before);
  });

  it("ends the kubelet, and takes the cluster's name out of /etc/hosts", async () => {
    const { sh, wipe } = await start();
    await sh(`echo '192.0.2.11 mine apiserver.cluster.local' >> /etc/hosts
      cp /bin/sleep /tmp/kubelet; /tmp/kubelet 60 & sleep 60 &`);
    await wipe();
    expect(await sh('cat /etc/hosts')).toBe('127.0.0.1 localhost\n192.0.2.11 mine');
    expect(await sh("grep -hxE 'kubelet|sleep' /proc/[0-9]*/comm")).toBe('sleep');
  });
});
