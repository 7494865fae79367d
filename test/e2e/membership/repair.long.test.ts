import { chmodSync } from 'node:fs';
import { expect, it } from 'vitest';
import { busyboxImage } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually, expectCluster, fences, get, members, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { inTerminal } from '../support/terminal.js';

const refusals = ({ blocked }) => blocked.map(({ host, code }) => `${host.split('.').at(-1)} ${code}`).sort();

describeOnLab('states that other tools get stuck in', () => {
  const scene = stage([11, 21, 22, 23, 24], { name: 'repair' });
  const isCordoned = async (name: string) => (await get(scene.lab, 11, 'node', name)).spec.unschedulable === true;

  it('reports every fault of every new host together, and changes nothing', async () => {
    const { lab, operator } = scene;
    await lab.sh(
      21,
      `printf '#!/bin/sh\\necho 1000000000\\n' > /usr/local/bin/date; chmod +x /usr/local/bin/date; hostname h22`,
    );
    await lab.sh(
      22,
      `systemctl stop containerd; systemd-run --unit squatter socat TCP-LISTEN:10250 /dev/null
                      printf '#!/bin/sh\\necho v1.31.0\\n' > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm`,
    );
    await lab.sh(24, 'gpasswd -d ops sudo');
    const workers = [
      21,
      22,
      { n: 23, ssh: { passwd: 'wrong' } },
      { n: 24, ssh: { user: 'ops', passwd: 'ops-24' } },
      25,
    ];
    operator.write({ masters: [11], workers });

    expect(refusals(await operator.json('plan'))).toEqual([
      ...['21 clock', '21 duplicate-name', '22 duplicate-name', '22 no-runtime', '22 port-in-use', '22 version'],
      ...['23 login-refused', '24 sudo-refused', '25 unreachable'],
    ]);
    await operator.expectExit(3, 'apply');
    expect(await tracesOn(lab, 11)).toEqual([]);

    await lab.sh(21, 'rm /usr/local/bin/date; hostname h21');
    await lab.sh(22, 'rm /usr/local/bin/kubeadm; systemctl stop squatter; systemctl start containerd');
  });

  it('rolls a failed join back, and lets the good hosts stay', async () => {
    const { lab, operator } = scene;
    const sabotage = `#!/bin/sh\n/usr/bin/kubeadm "$@" || exit\n[ "$1" != join ] || { echo 'error: disk on fire'; exit 1; }\n`;
    await lab.sh(22, 'cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', { input: sabotage });
    operator.write({ masters: [11], workers: [21, 22] });
    expect(await operator.expectExit(1, 'apply', '--yes')).toMatch(/disk on fire\s+The join was undone/);
    await expectCluster(lab, [11], [21]);
    expect(await tracesOn(lab, 22)).toEqual([]);
    await lab.sh(22, 'rm /usr/local/bin/kubeadm');
  });

  it('never begins a cluster over one that it has no record of', async () => {
    const amnesiac = new Operator(scene.lab);
    amnesiac.write({ masters: [23], workers: [21] });
    const plan = await amnesiac.json('plan');
    amnesiac.leave();
    expect(plan.steps).toEqual([]);
    expect(plan.blocked).not.toEqual([]);
  });

  it('lets running steps finish on Ctrl-C, and starts no more', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [11], workers: [21, 22, 23] });
    const isJoining = ({ event }) => event === 'progress';
    const { exitCode } = await operator.until(['apply', '--yes', '--parallel', '1'], isJoining, (run) =>
      run.kill('SIGINT'),
    );
    expect(exitCode).toBe(130);
    await expectCluster(lab, [11], [21, 22]);
  });

  it('waits for a kubeadm that outlived it, and for the Node that follows, and does not run it twice', async () => {
    const { lab, operator } = scene;
    const counter = `#!/bin/sh\n[ "$1" != join ] || { echo join >> /root/joins; sleep 3; }\nexec /usr/bin/kubeadm "$@"\n`;
    await lab.sh(23, 'cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', { input: counter });
    // kubeadm ends a moment before the Node appears. This draws that moment out.
    const late = '/etc/systemd/system/kubelet.service.d/20-late.conf';
    await lab.sh(23, `echo KUBELET_KUBEADM_ARGS=--register-node=false > /root/late; cat > ${late}`, {
      input: '[Service]\nEnvironmentFile=-/root/late\n',
    });
    const joins = async () => (await lab.sh(23, 'cat /root/joins', { reject: false })).stdout;
    await operator.until(
      ['apply', '--yes'],
      ({ event }) => event === 'progress',
      async (run) => {
        await eventually(joins).toBe('join');
        run.kill('SIGKILL');
      },
    );
    expect(await operator.states()).toMatchObject({ h23: 'joining' });

    const { exitCode, all } = await operator.until(
      ['apply', '--yes'],
      ({ text }) => /Node/.test(text),
      () => lab.sh(23, 'rm /root/late; systemctl restart kubelet'),
    );
    expect(exitCode, all).toBe(0);
    await expectCluster(lab, [11], [21, 22, 23]);
    expect(await joins()).toBe('join');
  });

  it('undoes a removal with abort, or when the host is listed again, and keeps a cordon that was not ours', async () => {
    const { lab, operator } = scene;
    const pinned = (node: string) => JSON.stringify({ spec: { nodeName: node, terminationGracePeriodSeconds: 0 } });
    for (const node of ['h22', 'h23']) {
      await lab.kubectl(
        11,
        'run',
        `on-${node}`,
        '--image',
        busyboxImage,
        '--labels',
        'app=kept',
        '--overrides',
        pinned(node),
      );
    }
    await lab.kubectl(11, 'create', 'pdb', 'kept', '--selector', 'app=kept', '--min-available', '2');
    await lab.kubectl(11, 'wait', 'pod', '--all', '--for', 'condition=Ready');
    await lab.kubectl(11, 'cordon', 'h23');
    const before = operator.read();
    const impatiently = ['--yes', '--delete-local-data', '--drain-timeout', '1s'];

    await operator.expectExit(3, 'node', 'remove', 'h22', ...impatiently);
    expect(await isCordoned('h22')).toBe(true);
    await operator.succeed('abort', '--yes');
    expect(await isCordoned('h22')).toBe(false);
    expect(operator.read()).toBe(before);

    operator.write({ masters: [11], workers: [21] });
    await operator.expectExit(3, 'apply', ...impatiently);
    await operator.apply({ masters: [11], workers: [21, 22, 23] });
    expect([await isCordoned('h22'), await isCordoned('h23')]).toEqual([false, true]);
    await operator.expectSettled();
    await lab.kubectl(11, 'uncordon', 'h23');
    await lab.kubectl(11, 'delete', 'pdb,pod', '--all');
  });

  it('names a nameless member an orphan, and removes it by address or by ID', async () => {
    const { lab, operator } = scene;
    const addLearner = () =>
      lab.etcdctl(
        11,
        'member',
        'add',
        'x',
        '--learner',
        '--peer-urls',
        `https://${lab.address(90)}:2380,https://${lab.address(91)}:2380`,
      );
    await addLearner();
    expect((await operator.json('status')).hosts).toContainEqual(
      expect.objectContaining({ address: lab.address(90), state: 'orphan' }),
    );
    await operator.succeed('node', 'remove', lab.address(91), '--yes');
    await expectCluster(lab, [11], [21, 22, 23]);

    await addLearner();
    await operator.succeed(
      'etcd',
      'remove-member',
      (await members(lab, 11)).find(({ name }) => name === '').id,
      '--yes',
    );
    await expectCluster(lab, [11], [21, 22, 23]);
    const [last] = await members(lab, 11);
    expect(await operator.expectExit(3, 'etcd', 'remove-member', last.id, '--yes')).toContain('last working master');
  });

  it('reports a Node that somebody added by hand, and leaves it alone', async () => {
    const { lab, operator } = scene;
    await lab.sh(11, 'kubectl create -f -', {
      input: '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "visitor"}}',
    });
    expect(await operator.succeed('apply', '--yes')).toContain('visitor was not added by muster');
    expect(await nodes(lab, 11)).toHaveProperty('visitor');
    await lab.kubectl(11, 'delete', 'node', 'visitor');
  });

  it('suspects its own network when no host answers', async () => {
    const { lab, operator } = scene;
    for (const n of [11, 21, 22, 23]) await lab.hideFromOperator(n);
    expect(await operator.expectExit(3, 'node', 'remove', 'h23', '--force', '--yes')).toContain('our own network');
    for (const n of [11, 21, 22]) await lab.showToOperator(n);

    const { steps } = await operator.json('node', 'remove', 'h23', '--force', '--dry-run');
    expect(steps.find(({ kind }) => kind === 'force-remove')).toMatchObject({
      grounds: 'alive',
      reason: expect.stringContaining('reaches it'),
    });
    await lab.showToOperator(23);
  });

  it('evicts from a live host that refuses the login, and never marks it out of service', async () => {
    const { lab, operator } = scene;
    await lab.sh(23, 'echo root:changed | chpasswd; hostname renamed');
    const watcher = lab.sh(
      11,
      `timeout 120 kubectl get node h23 --watch --output-watch-events -o json | sed '/"DELETED"/q' > /root/seen`,
      { reject: false },
    );
    expect(await operator.expectExit(3, 'node', 'remove', 'h23', '--yes')).toContain('refuses our login');
    const typed = await inTerminal(operator, ['node', 'remove', 'h23', '--dry-run'], [[/Password on h23/, 'changed']]);
    expect(typed).toContain('ssh-cleanup');
    expect(typed).not.toContain('changed');
    expect(await operator.succeed('node', 'remove', 'h23', '--force', '--yes')).toMatch(/✓ \d+ drain h23/);

    await expectCluster(lab, [11], [21, 22]);
    await lab.sh(11, 'pkill kubectl', { reject: false });
    await watcher;
    const seen = (await lab.sh(11, 'cat /root/seen')).stdout;
    expect(seen).toContain('unschedulable');
    expect(seen).not.toContain('out-of-service');
  });

  it('keeps a fenced kubelet out after a reboot, and wipes it with a login from the command line', async () => {
    const { lab, operator } = scene;
    await lab.off(23);
    await lab.on(23);
    await eventually(async () => (await lab.sh(23, 'journalctl -u kubelet')).stdout).toContain(
      'Unable to register node with API server, error getting existing node',
    );
    expect(await nodes(lab, 11)).not.toHaveProperty('h23');

    await operator.succeed('node', 'cleanup', 'h23', '--yes', '-p', 'changed');
    expect(await tracesOn(lab, 23)).toEqual([]);
    expect(await fences(lab, 11)).toEqual([]);
  });

  it('sends a reinstalled host no password until its key is accepted, and then joins it under the same name', async () => {
    const { lab, operator } = scene;
    const { uid } = (await get(lab, 11, 'node', 'h22')).metadata;
    await lab.reinstall(22);
    await lab.sh(22, 'hostname fresh-install');
    expect(await operator.states()).toMatchObject({ h22: 'reinstalled' });
    expect(await operator.expectExit(3, 'apply', '--yes')).toContain(`--accept-new-host-key ${lab.address(22)}`);
    expect((await lab.sh(22, 'journalctl -u ssh')).stdout).not.toMatch(/password/i);

    const screen = await inTerminal(
      operator,
      ['apply'],
      [
        [/its old disk is gone[^]*Accept the key\?/, 'y'],
        [/Run \d+ steps\?/, 'y'],
      ],
    );
    expect(screen).toMatch(/✓ \d+ join h22[^]*exit 0$/);
    await expectCluster(lab, [11], [21, 22]);
    expect((await get(lab, 11, 'node', 'h22')).metadata.uid).not.toBe(uid);
    expect(await fences(lab, 11)).toEqual([]);
  });

  it('replaces a dead worker in one command, but removes nothing while the new host is unfit', async () => {
    const { lab, operator } = scene;
    await lab.off(22);
    const declined = await inTerminal(operator, ['node', 'remove', 'h22', '--force'], [[/Is h22 switched off\?/, '']]);
    expect(declined).toMatch(/Nothing was changed\.\s+exit 3$/);

    const replace = ['node', 'replace', 'h22', '--with', lab.address(24), '--force', '--yes'];
    expect(await operator.expectExit(3, ...replace)).toContain(lab.address(24));
    expect(await nodes(lab, 11)).toHaveProperty('h22');
    expect(await fences(lab, 11)).toEqual([]);

    await lab.sh(24, 'echo root:root-22 | chpasswd');
    await operator.succeed(...replace);
    await expectCluster(lab, [11], [21, 24]);
    await operator.expectSettled();
  });

  it('never wipes another machine at a tombstone, and keeps the name fenced until it is told', async () => {
    const { lab, operator } = scene;
    await lab.reinstall(22);
    await lab.sh(22, 'mkdir -p /etc/kubernetes && echo mine > /etc/kubernetes/theirs');
    expect(await operator.expectExit(3, 'node', 'cleanup', 'h22', '--yes')).toContain('Only the recorded machine');
    await operator.succeed('node', 'forget', 'h22', '--yes');
    expect((await lab.sh(22, 'cat /etc/kubernetes/theirs')).stdout).toBe('mine');
    expect(await operator.states()).not.toHaveProperty('h22');

    operator.write({ masters: [11], workers: [21, 22, { n: 24, ssh: { passwd: 'root-22' } }] });
    expect(refusals(await operator.json('plan'))).toEqual(['22 fenced']);
    await operator.succeed('node', 'forget', 'h22', '--lift-fence', '--yes');
    expect(await fences(lab, 11)).toEqual([]);
    expect((await operator.json('plan')).steps).toMatchObject([{ kind: 'join', host: lab.address(22) }]);
  });

  it('takes out an orphan whose Node was deleted, and blocks a file that it could not edit', async () => {
    const { lab, operator } = scene;
    operator.write({ masters: [11], workers: [21, { n: 24, ssh: { passwd: 'root-22' } }] });
    await lab.kubectl(11, 'delete', 'node', 'h24');
    expect(await operator.states()).toMatchObject({ h24: 'orphan' });

    chmodSync(operator.file, 0o444);
    expect(await operator.succeed('node', 'remove', 'h24', '--yes')).toContain('read-only');
    expect(await tracesOn(lab, 24)).toEqual([]);
    expect(refusals(await operator.json('plan'))).toEqual(['24 removed-but-listed']);
  });

  it('counts a host as joined that lacks only a pod network, and says what to install', async () => {
    const { lab, operator } = scene;
    await lab.sh(24, 'rm /etc/lab-cni/*; systemctl restart containerd');
    expect(await operator.succeed('apply', '--yes', '--rejoin', 'h24')).toContain('until a pod network is installed');
    expect(await nodes(lab, 11)).toEqual({ h11: true, h21: true, h24: false });
    await operator.expectSettled();
  });
});
