import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { haproxyImage } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { writeSealosState } from '../../import/sealos-state.js';
import { balancerOf, expectCluster, get, members, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { inTerminal } from '../support/terminal.js';
import { buildByHand, endpointName } from './bare-kubeadm.js';

const password = 'the-same-everywhere';
const comment = '# Ask Kim before changing this.';

describeOnLab('a cluster that muster did not build', () => {
  const scene = stage([11, 12, 21, 22], { name: 'import' });
  const setPassword = (n) => scene.lab.sh(n, `echo root:${password} | chpasswd`);
  const output = async (n, script) => (await scene.lab.sh(n, script)).stdout;
  const importFrom = (n) => scene.operator.succeed('import', '--from', `root@${scene.lab.address(n)}`, '-p', password);

  async function footprint() {
    const files = 'find /etc/kubernetes /etc/hosts /var/lib/muster /root -type f -exec sha256sum {} + 2>&1 | sort';
    const { items } = await get(scene.lab, 11, 'secrets,configmaps', '--all-namespaces');
    const objects = items.map(({ metadata }) => metadata.name).filter((name) => name.includes('muster'));
    return { objects, files: await Promise.all([11, 12, 21].map((n) => output(n, files))) };
  }

  it('is built by kubeadm alone', async () => {
    await buildByHand(scene.lab, [11, 12], [21]);
    await expectCluster(scene.lab, [11, 12], [21]);
  });

  it('is refused by apply, which names import', async () => {
    const { operator } = scene;
    const before = await footprint();
    operator.write({ masters: [11, 12], workers: [21] });
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain('muster import --from');
    expect(await footprint()).toEqual(before);
    for (const path of [operator.file, operator.home]) rmSync(path, { recursive: true, force: true });
  });

  it('is imported by apply on a terminal, if the operator agrees', async () => {
    const operator = new Operator(scene.lab);
    onTestFinished(() => operator.leave());
    const before = await footprint();
    operator.write({ masters: [11, 12], workers: [21] });
    const file = operator.read();

    const screen = await inTerminal(operator, ['apply'], [[/Import that/, 'y']]);
    expect(screen).toMatch(/Nothing to do[^]*exit 0$/);
    expect(operator.read()).toBe(file);
    // The apply that follows shares its record, which the next tests must not find.
    await scene.lab.kubectl(11, '-n', 'kube-system', 'delete', 'secret', 'muster-state');
    expect(await footprint()).toEqual(before);
  });

  it("is read from sealos's state, which is checked against it", async () => {
    const { lab } = scene;
    const operator = new Operator(lab);
    onTestFinished(() => operator.leave());
    const [rootfs, application] = ['lab.invalid/kubernetes:v1', 'lab.invalid/application:v1'];
    const mounts = [
      { imageName: rootfs, type: 'rootfs', labels: { version: `v${lab.kubernetes}` } },
      { imageName: application, type: 'application' },
    ];
    // sealos records the hosts that it was asked for, whether or not they have joined.
    writeSealosState(operator, { masters: [11, 12], workers: [21, 22], mounts });
    for (const n of [11, 12, 21]) await lab.sh(n, `echo ${lab.address(11)} sealos.hub >> /etc/hosts`);

    expect(await operator.succeed('import', '--sealos', '.sealos')).toContain(`${lab.address(22)} is listed, but`);
    const { spec } = parseAllDocuments(operator.read())[0].toJS();
    expect(spec.image).toEqual([rootfs, application]);
    expect(spec.hosts.flatMap(({ ips }) => ips)).toEqual([11, 12, 21].map((n) => lab.address(n)));
    expect(operator.read()).not.toContain('root-');
    await operator.expectSettled();
    expect(await operator.states()).toEqual({ h11: 'ready', h12: 'ready', h21: 'ready' });
  });

  it('is imported with no change to it, though one host refuses the login', async () => {
    const { lab, operator } = scene;
    await Promise.all([11, 12].map(setPassword));
    const before = await footprint();
    expect(await importFrom(11)).toContain('Could not log in to h21');
    await operator.expectSettled();

    expect(await footprint()).toEqual(before);
    const search = await lab.run('grep', ['-rl', password, operator.folder], { reject: false });
    expect(search).toMatchObject({ exitCode: 1, stdout: '' });
    await setPassword(21);
    await operator.expectSettled();
  });

  it('loses its first master only once nothing resolves the endpoint to it', async () => {
    const { lab, operator } = scene;
    const settings = { apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxyImage };
    writeFileSync(operator.file, `${comment}\n${operator.read()}---\n${stringify(settings)}`);
    const { steps } = await operator.json('node', 'remove', 'h11', '--dry-run');
    expect(steps.map(({ kind }) => kind).join(' ')).toMatch(/balancer .*point-endpoint .*etcd-member-remove/);
    await operator.succeed('node', 'remove', 'h11', '--yes');

    await expectCluster(lab, [12], [21]);
    expect(await tracesOn(lab, 11)).toEqual([]);
    expect(await balancerOf(lab, 21)).toEqual([12]);
    expect(await output(12, `getent hosts ${endpointName}`)).toContain(lab.address(12));
    expect(await output(21, 'kubectl --kubeconfig /etc/kubernetes/kubelet.conf get --raw /readyz')).toBe('ok');
  });

  it('gives back state that was lost, and reports an etcd member that has no Node', async () => {
    const { lab, operator } = scene;
    const file = operator.read();
    rmSync(operator.home, { recursive: true });
    await lab.etcdctl(12, 'member', 'add', 'stray', '--learner', '--peer-urls', `https://${lab.address(13)}:2380`);
    const { id } = (await members(lab, 12)).find(({ learner }) => learner);
    expect(await importFrom(12)).toContain(`muster etcd remove-member ${id}`);
    await lab.etcdctl(12, 'member', 'remove', id);
    expect(operator.read()).toBe(file);
    expect(await operator.states()).toEqual({ h12: 'ready', h21: 'ready' });
    await operator.expectSettled();
  });

  it('takes a host with add', async () => {
    const { lab, operator } = scene;
    await operator.succeed('add', '--nodes', lab.address(22), '-p', 'root-22', '--yes', '--debug');
    await expectCluster(lab, [12], [21, 22]);
    expect(operator.read()).toContain(lab.address(22));
    expect(operator.read()).not.toContain('root-22');
    expect(await operator.json('plan', '--Clusterfile', operator.file)).toMatchObject({ steps: [], blocked: [] });
  });

  it('runs commands with exec, and stops at the first that fails', async () => {
    const { lab, operator } = scene;
    const printed = await operator.succeed('exec', '-r', 'node', `echo "it's $(hostname)"`);
    expect(printed.split('\n').sort()).toEqual(["h21 | it's h21", "h22 | it's h22"]);

    const range = `${lab.address(21)}-${lab.address(22)}`;
    await operator.expectExit(1, 'exec', '--ips', range, '[ $(hostname) = h22 ]', 'touch /run/reached');
    const reached = [12, 21, 22].map((n) => output(n, 'find /run -maxdepth 1 -name reached'));
    expect(await Promise.all(reached)).toEqual(['', '', '/run/reached']);
  });

  it('uploads a folder and a file with scp', async () => {
    const { operator } = scene;
    mkdirSync(join(operator.folder, 'tools/bin'), { recursive: true });
    writeFileSync(join(operator.folder, 'tools/bin/greet'), '#!/bin/sh\necho hello\n', { mode: 0o755 });
    await operator.succeed('scp', 'tools', '/opt/our tools');
    await operator.succeed('scp', '-r', 'master', 'tools/bin/greet', '/opt/greeting');
    for (const n of [12, 21, 22]) expect(await output(n, '"/opt/our tools/bin/greet"')).toBe('hello');
    expect(await output(12, '/opt/greeting')).toBe('hello');
  });

  it('wipes a host with delete --force, and keeps the rest of the Clusterfile', async () => {
    const { lab, operator } = scene;
    await operator.succeed('delete', '--nodes', lab.address(22), '--force');
    await expectCluster(lab, [12], [21]);
    expect(await tracesOn(lab, 22)).toEqual([]);
    expect(operator.read()).not.toContain(lab.address(22));
    expect(operator.read()).toContain(comment);
    expect(operator.read()).toContain('kind: KubeletConfiguration');
  });
});
