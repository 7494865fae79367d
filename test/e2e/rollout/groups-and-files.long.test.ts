import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { installCommand, Release } from '../../../tools/lab/versions.js';
import { eventually, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { stage } from '../support/stage.js';
import { flags, processOf } from './rollouts.js';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const UNIT = '/etc/systemd/system/greeter.service';
const TOKEN = 'a-token-that-nobody-may-see';

const policy = (level: string) => `apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{ level: ${level} }]\n`;
const unit = (command: string) => `[Service]\nExecStart=${command}\n`;
const AUDIT = {
  ...flags({ 'audit-policy-file': POLICY, 'audit-log-path': '/dev/null' }),
  extraVolumes: [{ name: 'audit', hostPath: POLICY, mountPath: POLICY, pathType: 'File' }],
};

describeOnLab("a group's labels, taints, kubelet settings and files", () => {
  let release: Release;
  beforeAll(async () => void (release = await Release.collect(NEW)));
  afterAll(() => release?.discard());
  const scene = stage([11, 21], { name: 'groups', kubernetes: OLD });

  /** What the Clusterfile says now. Each test edits it. */
  const file = {
    version: OLD,
    apiServer: undefined,
    master: { labels: { zone: 'a' }, taints: ['slow:PreferNoSchedule'], kubelet: { maxPods: 50 } } as object,
    worker: {
      labels: { 'node-role.kubernetes.io/gpu': '', tier: 'fast' },
      taints: ['gpu=true:NoSchedule'],
      kubelet: { maxPods: 200 },
    } as object,
    files: {
      '/etc/motd': { content: 'ours\n' },
      '/etc/site/token': { content: TOKEN, roles: ['gpu'], secret: true, owner: 'ops' },
      [UNIT]: { content: unit('/bin/sleep 1000'), roles: ['node'], restart: 'greeter' },
    } as Record<string, object>,
  };
  function write(workers = [21]) {
    const { lab, operator } = scene;
    const group = (n: number, roles: string[], keys: object) => ({
      ips: [lab.address(n)],
      ssh: { passwd: `root-${n}` },
      roles,
      ...keys,
    });
    const hosts = [group(11, ['master'], file.master), ...workers.map((n) => group(n, ['node', 'gpu'], file.worker))];
    const files = Object.entries(file.files).map(([path, keys]) => ({ path, ...keys }));
    const ClusterConfiguration = { kubernetesVersion: `v${file.version}`, apiServer: file.apiServer };
    operator.write({
      masters: [],
      spec: { hosts },
      settings: { files, upgrade: { installCommand } },
      documents: documentsWith(lab, { ClusterConfiguration }),
    });
  }
  const apply = (code = 0) => (write(), scene.operator.expectExit(code, 'apply', '--yes'));
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script)).stdout;
  const node = (n: number) => get(scene.lab, 11, 'node', `h${n}`);
  const taints = async (n: number) =>
    ((await node(n)).spec.taints ?? []).map(({ key }) => key).filter((key) => !key.startsWith('node.kubernetes.io/'));
  const maxPods = async () => (await get(scene.lab, 11, 'nodes')).items.map(({ status }) => status.capacity.pods);

  it('are there when the hosts have joined, and the taints from the first moment', async () => {
    const { lab, operator } = scene;
    await lab.sh(21, 'echo theirs > /etc/motd; chmod 640 /etc/motd');
    write([]);
    await operator.succeed('apply', '--yes');
    await lab.sh(
      11,
      `systemd-run --quiet --unit watcher --setenv KUBECONFIG="$KUBECONFIG" bash -c \
        "kubectl get nodes --watch --field-selector metadata.name=h21 -o json > /root/seen"`,
    );
    write();
    const shown = await operator.succeed('plan', '--show-files');
    const applied = await apply();

    expect.soft(shown).toContain('ExecStart=/bin/sleep 1000');
    expect.soft(shown + applied + (await operator.succeed('history', '--json'))).not.toContain(TOKEN);
    expect.soft(applied).not.toContain('ExecStart');
    const [registered] = (await sh(11, 'systemctl stop watcher; cat /root/seen')).split(/(?<=^})\n/m);
    expect.soft(JSON.parse(registered).spec.taints).toContainEqual({ key: 'gpu', value: 'true', effect: 'NoSchedule' });
    expect.soft((await node(21)).metadata.labels).toMatchObject({ 'node-role.kubernetes.io/gpu': '', tier: 'fast' });
    expect.soft(await taints(11)).toContain('slow');
    expect.soft(await maxPods()).toEqual(['50', '200']);
    expect
      .soft(await lab.kubectl(11, '-n', 'kube-system', 'get', 'cm', 'kubelet-config', '-oyaml'))
      .not.toContain('maxPods');
    expect
      .soft(await sh(21, 'cat /etc/motd; stat -c "%a %U" /etc/site/token; systemctl is-active greeter'))
      .toBe('ours\n600 ops\nactive');
    expect.soft(await sh(11, 'cat /etc/motd; ls /etc/site || true')).toBe('ours');
    await operator.expectSettled();
    expect(await operator.json('plan', '--offline')).toMatchObject({ steps: [] });
  });

  it("follow the Clusterfile, undo an edit by hand, and leave others' labels and taints", async () => {
    const { lab, operator } = scene;
    await lab.kubectl(11, 'label', 'node', 'h21', 'theirs=yes');
    await lab.kubectl(11, 'taint', 'node', 'h21', 'theirs:PreferNoSchedule');
    await lab.sh(11, 'echo edited > /etc/motd');
    const kubelet = await processOf(lab, 11, 'kubelet');
    file.worker = { labels: { tier: 'slow' }, taints: ['new:PreferNoSchedule'], kubelet: { maxPods: 150 } };
    await apply();

    const { labels } = (await node(21)).metadata;
    expect.soft(labels).toMatchObject({ tier: 'slow', theirs: 'yes' });
    expect.soft(Object.keys(labels)).not.toContain('node-role.kubernetes.io/gpu');
    expect.soft((await taints(21)).sort()).toEqual(['new', 'theirs']);
    expect.soft(await sh(11, 'cat /etc/motd')).toBe('ours');
    expect.soft(await processOf(lab, 11, 'kubelet')).toBe(kubelet);
    await eventually(maxPods).toEqual(['50', '150']);
    await operator.expectSettled();
  });

  it('are put back when a unit or a kubelet fails with them', async () => {
    const good = structuredClone(file);
    file.files[UNIT] = { ...file.files[UNIT], content: unit('/bin/sh -c "sleep 2; exit 1"') };
    file.files['/etc/site/new'] = { content: 'new', roles: ['node'] };
    expect.soft(await apply(1)).toMatch(/greeter has failed.*was rolled back/s);
    expect
      .soft(await sh(21, `cat ${UNIT}; ls /etc/site; systemctl is-active greeter`))
      .toBe(`${unit('/bin/sleep 1000')}token\nactive`);

    Object.assign(file, structuredClone(good), { worker: { ...good.worker, kubelet: { maxPods: -1 } } });
    expect.soft(await apply(1)).toMatch(/kubelet keeps exiting.*maxPods.*was rolled back/s);
    expect.soft(await sh(21, 'grep maxPods /var/lib/kubelet/config.yaml')).toBe('maxPods: 150');
    Object.assign(file, good);
    write();
    await scene.operator.expectSettled();
  });

  it('give the API server a file together with its flag, and get it back from a bad one', async () => {
    const { lab, operator } = scene;
    const from = join(operator.folder, 'audit.yaml');
    writeFileSync(from, policy('None'));
    file.files[POLICY] = { from: './audit.yaml', roles: ['master'], mode: '0600', restart: 'kube-apiserver' };
    file.apiServer = AUDIT;
    await apply();
    expect(await processOf(lab, 11, 'kube-apiserver')).toContain(`--audit-policy-file=${POLICY}`);

    writeFileSync(from, policy('Everything'));
    expect.soft(await apply(1)).toMatch(/kube-apiserver keeps exiting.*rolled back, and serves again/s);
    expect.soft(await sh(11, `cat ${POLICY}`)).toBe(policy('None').trim());
    writeFileSync(from, policy('None'));
    await operator.expectSettled();

    const entry = file.files[POLICY];
    delete file.files[POLICY];
    expect.soft(await apply(3)).toContain('apiServer.extraArgs.audit-policy-file still needs it');
    file.files[POLICY] = entry;
  });

  it('do not come with a kubeconfig for a person, which has no rights until some are granted', async () => {
    const { lab, operator } = scene;
    const path = join(operator.folder, 'ada.conf');
    const printed = await operator.succeed('kubeconfig', '--for', 'ada', '--group', 'dev', '--ttl', '2h', '-o', path);
    const kubectl = async (...args: string[]) =>
      (await lab.run(lab.kubectlPath, ['--kubeconfig', path, ...args], { reject: false, all: true })).all;

    const certificate = parse(readFileSync(path, 'utf8')).users[0].user['client-certificate-data'];
    const hoursLeft = (Date.parse(new X509Certificate(atob(certificate)).validTo) - Date.now()) / 3_600_000;
    expect.soft(hoursLeft).toBeCloseTo(2, 1);
    expect.soft(await kubectl('get', 'pods', '-A')).toMatch(/Forbidden.*User "ada"/);
    await lab.sh(11, /to read the cluster: +(.+)/.exec(printed)[1]);
    await eventually(() => kubectl('get', 'pods', '-A'), 20).toContain('kube-apiserver-h11');
    expect.soft(await kubectl('get', 'secrets', '-A')).toContain('Forbidden');
  });

  it('survive an upgrade', async () => {
    const { lab, operator } = scene;
    await Promise.all([release.stage(lab, 11, 'master'), release.stage(lab, 21, 'worker')]);
    file.version = NEW;
    await apply();

    for (const n of [11, 21]) expect.soft((await node(n)).status.nodeInfo.kubeletVersion).toBe(`v${NEW}`);
    expect.soft(await maxPods()).toEqual(['50', '150']);
    expect.soft((await taints(21)).sort()).toEqual(['new', 'theirs']);
    await expectCluster(lab, [11], [21]);
    await operator.expectSettled();
  });

  it('are taken away when they leave the Clusterfile, and when the host does', async () => {
    const { lab, operator } = scene;
    file.worker = {};
    delete file.files[UNIT];
    await apply();
    expect.soft(await sh(21, `ls ${UNIT} || true; systemctl is-active greeter || true`)).toBe('inactive');
    expect.soft(await taints(21)).toEqual(['theirs']);
    await eventually(maxPods).toEqual(['50', '110']);

    await operator.succeed('node', 'remove', 'h21', '--yes');
    expect.soft(await sh(21, 'cat /etc/motd; stat -c %a /etc/motd; ls -d /etc/site || true')).toBe('theirs\n640');
    expect(await tracesOn(lab, 21)).toEqual([]);
  });
});
