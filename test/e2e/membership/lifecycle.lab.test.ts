import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { throughSudo } from '../../../tools/lab/operator.js';
import { balancerOf, eventually, expectCluster, fences, get, memberNames, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

describeOnLab('the life of a cluster', () => {
  const scene = stage([11, 12, 13, 14, 21, 22, 23], { name: 'life' });
  const [m13, w22] = [throughSudo(13), throughSudo(22)];

  it('brings up three masters and two workers, each with its own password, from one apply', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11, 12, m13], workers: [21, w22] });

    await expectCluster(lab, [11, 12, 13], [21, 22]);
    expect(await balancerOf(lab, 22)).toEqual([11, 12, 13]);
    const secrets = (await get(lab, 11, '-n', 'kube-system', 'secrets')).items.map(({ metadata }) => metadata.name);
    expect(secrets.filter((name) => /^(bootstrap-token|kubeadm-certs)/.test(name))).toEqual([]);
    // The last master's kube-proxy and controllers may still be starting.
    await eventually(() => operator.json('status')).toMatchObject({
      cluster: 'lab',
      healthy: true,
      etcd: { quorum: true },
      failures: [],
      problems: [],
    });
    expect(await operator.succeed('apply')).toContain('Nothing to do.');
  });

  it('gives a kubeconfig that works from here', async () => {
    const { lab, operator } = scene;
    const path = join(operator.folder, 'kubeconfig');
    await operator.succeed('kubeconfig', '-o', path);

    const { stdout } = await lab.run(lab.kubectlPath, ['--kubeconfig', path, 'get', 'node', 'h21', '-o', 'name']);
    expect(stdout).toBe('node/h21');
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it('plans nothing for a new order, a spelled-out port or a new password, and records the password', async () => {
    const { lab, operator } = scene;
    await lab.sh(12, 'echo root:004217 | chpasswd');
    const m12 = { n: 12, address: `${lab.address(12)}:22`, ssh: { passwd: '004217' } };
    expect(await operator.apply({ masters: [m13, m12, 11], workers: [w22, 21] })).toContain('Nothing to do.');
  });

  it('wipes a master that left the file with its recorded password, and joins a worker from the same edit', async () => {
    const { lab, operator } = scene;
    await lab.sh(
      12,
      `echo '10.9.9.9 keep.example APIserver.cluster.local # by hand' >> /etc/hosts
       iptables -N MINE && iptables -A MINE -m comment --comment 'my own rule' -j RETURN && iptables -A INPUT -j MINE
       mkdir -p /etc/cni/net.d /srv/volume '/var/lib/kubelet/plugins/a disk' /home/ops/.kube
       touch /etc/cni/net.d/10-some.conflist && echo precious > /srv/volume/data
       mount --bind /srv/volume '/var/lib/kubelet/plugins/a disk'
       cp /etc/kubernetes/admin.conf /home/ops/.kube/config`,
    );
    operator.write({ masters: [11, m13], workers: [21, w22, 23] });
    expect(operator.read()).not.toMatch(/004217|198\.18\.0\.12/);

    const { steps } = await operator.json('plan');
    const kinds = steps.filter(({ host }) => host === lab.address(12)).map(({ kind }) => kind);
    expect(kinds).toEqual([
      'cordon',
      'drain',
      'etcd-snapshot',
      'etcd-member-remove',
      'ssh-cleanup',
      'delete-node',
      'forget',
    ]);
    expect(await operator.succeed('apply', '--yes')).toContain('even number');

    await expectCluster(lab, [11, 13], [21, 22, 23]);
    expect(await tracesOn(lab, 12)).toEqual([]);
    const spared = await lab.sh(
      12,
      'cat /srv/volume/data; grep keep /etc/hosts; iptables-save | grep -c MINE; ls /home/ops/.kube',
    );
    expect(spared.stdout.split('\n')).toEqual(['precious', '10.9.9.9 keep.example # by hand', '3']);
    for (const worker of [21, 22, 23]) expect(await balancerOf(lab, worker)).toEqual([11, 13]);
  });

  it('keeps its state private, with no password or key in the clear', async () => {
    const { operator } = scene;
    const files = readdirSync(operator.home, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    expect(files.some(({ name }) => name.endsWith('.backup'))).toBe(true);
    for (const path of files.map((entry) => join(entry.parentPath, entry.name))) {
      expect(statSync(path).mode & 0o777, path).toBe(0o600);
      expect(readFileSync(path, 'latin1'), path).not.toMatch(
        /root-\d\d|ops-\d\d|004217|PRIVATE KEY|client-key-data|\/registry\/secrets/,
      );
    }
  });

  it('joins the wiped host again at once', async () => {
    const { lab, operator } = scene;
    await lab.sh(12, 'echo root:root-12 | chpasswd');
    await operator.apply({ masters: [11, 12, m13], workers: [21, w22, 23] });
    await expectCluster(lab, [11, 12, 13], [21, 22, 23]);
  });

  it('keeps the workers in touch with the API when the first master loses power', async () => {
    const { lab } = scene;
    await lab.off(11);
    const cut = Date.now();
    const stale = async () => {
      const { items } = await get(lab, 12, '-n', 'kube-node-lease', 'leases');
      return items.filter(({ spec }) => Date.parse(spec.renewTime) < cut + 5000).map(({ metadata }) => metadata.name);
    };
    // Kubernetes gives a kubelet 50 s before it calls the Node not ready.
    await eventually(stale, 45).toEqual(['h11']);
    expect(await nodes(lab, 12)).toMatchObject({ h21: true, h22: true, h23: true });
  });

  it('refuses to remove a healthy master while another is dead, with or without --force', async () => {
    const { lab, operator } = scene;
    const before = operator.read();
    for (const flags of [[], ['--force']]) {
      expect(await operator.expectExit(3, 'node', 'remove', 'h12', '--yes', ...flags)).toMatch(/quorum.*h11 is down/);
    }
    expect(await memberNames(lab, 12)).toEqual(['h11', 'h12', 'h13']);
    expect((await get(lab, 12, 'node', 'h12')).spec.unschedulable).toBeUndefined();
    expect(operator.read()).toBe(before);
  });

  it('blocks a dead host that left the file with the command to force it, and runs the other steps', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [12, m13], workers: [21, w22] });
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain(`muster node remove ${lab.address(11)} --force`);
    expect(Object.keys(await nodes(lab, 12))).toEqual(['h11', 'h12', 'h13', 'h21', 'h22']);
    expect(await memberNames(lab, 12)).toContain('h11');
  });

  it('force-removes the dead first master, and joins a new one', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [11, 12, m13], workers: [21, w22] });
    expect(await operator.expectExit(3, 'node', 'remove', 'h11', '--force')).toContain('--yes');
    expect(await operator.succeed('node', 'remove', 'h11', '--force', '--yes')).toContain('stays unwiped');

    await expectCluster(lab, [12, 13], [21, 22]);
    expect(operator.read()).not.toMatch(/198\.18\.0\.11|root-11/);
    expect(await operator.states()).toMatchObject({ h11: 'removed-not-wiped' });

    await operator.apply({ masters: [12, m13, 14], workers: [21, w22] });
    await expectCluster(lab, [12, 13, 14], [21, 22]);
    expect(await balancerOf(lab, 21)).toEqual([12, 13, 14]);
  });

  it('wipes that master when it returns, and lifts its fence', async () => {
    const { lab, operator } = scene;
    expect(await fences(lab, 12)).toEqual(['h11']);
    await lab.on(11);
    expect(await operator.states()).toMatchObject({ h11: 'returned' });

    await operator.succeed('node', 'cleanup', 'h11', '--yes');
    expect(await tracesOn(lab, 11)).toEqual([]);
    expect(await fences(lab, 12)).toEqual([]);
    await expectCluster(lab, [12, 13, 14], [21, 22]);
  });

  it('reports a cleanup that fails, spares the mounted volume, and finishes with the next apply', async () => {
    const { lab, operator } = scene;
    const volume = '/var/lib/kubelet/plugins/busy';
    await lab.sh(
      22,
      `mkdir -p /srv/volume ${volume} && echo precious > /srv/volume/data && mount --bind /srv/volume ${volume}
       systemd-run --unit holder --working-directory ${volume} sleep infinity`,
    );
    operator.write({ masters: [12, m13, 14], workers: [21] });
    expect(await operator.expectExit(1, 'apply', '--yes')).toContain(`${volume} is still mounted`);
    expect((await lab.sh(22, `cat ${volume}/data`)).stdout).toBe('precious');
    expect(await operator.states()).toMatchObject({ h22: 'removing' });

    await lab.sh(22, 'systemctl stop holder');
    await operator.succeed('apply', '--yes');
    expect(await tracesOn(lab, 22)).toEqual([]);
    expect((await lab.sh(22, 'cat /srv/volume/data')).stdout).toBe('precious');
    await expectCluster(lab, [12, 13, 14], [21]);
  });

  it('tells who ran what, with a log for each host', async () => {
    const { operator } = scene;
    const { runs } = await operator.json('history');
    expect(runs.at(-2)).toMatchObject({ command: 'apply --yes', outcome: 'failed', who: expect.stringContaining('@') });
    expect(runs.at(-2).steps.find(({ kind }) => kind === 'ssh-cleanup')).toMatchObject({
      outcome: 'failed',
      name: 'h22',
    });
    const log = await operator.succeed('history', '--host', 'h14');
    expect(log).toContain('This node has joined the cluster');
    expect(log).not.toMatch(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
  });

  it('resets what answers, and keeps the credentials of what does not', async () => {
    const { lab, operator } = scene;
    await lab.off(21);
    expect(await operator.expectExit(3, 'reset', '--yes')).toContain('h21 stays unwiped');
    for (const n of [12, 13, 14]) expect(await tracesOn(lab, n)).toEqual([]);

    await lab.on(21);
    await operator.succeed('reset', '--yes');
    expect(await tracesOn(lab, 21)).toEqual([]);
    expect(await operator.states()).toEqual({});
  });
});
