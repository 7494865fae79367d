import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { Lab } from '../../../tools/lab/lab.js';
import { MUSTER, Operator } from '../../../tools/lab/operator.js';
import { eventually, expectCluster, get, memberNames } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { create, deployment } from '../workloads/manifests.js';
import { fillEtcd, sicknesses } from './sicknesses.js';

const [MASTERS, WORKERS] = [
  [11, 12, 13],
  [21, 22],
];
const QUOTA = 64 * 2 ** 20;

describeOnLab('a sick cluster', () => {
  let lab: Lab;
  let operator: Operator;

  async function check() {
    const { exitCode, stdout } = await operator.muster('status', '--check', '--json');
    return { exitCode, ...JSON.parse(stdout) };
  }
  const expectHealthy = () => eventually(check, 240).toMatchObject({ exitCode: 0, problems: [] });

  /** Waits until the first finding is this one, and returns it. */
  async function expectFinding(code: string, says: RegExp) {
    let status;
    await eventually(async () => ({ ...(status = await check()), first: status.problems[0] }), 120).toMatchObject({
      exitCode: 3,
      first: { code, message: expect.stringMatching(says) },
    });
    if (process.env.MUSTER_TEST_TRANSCRIPT) await operator.succeed('status');
    return status.problems[0];
  }

  /** Pastes the advised command into a shell. `--yes` stands in for the answer at the terminal. */
  async function paste({ next }, start: string) {
    const [command] = new RegExp(`muster ${start}.*`).exec(next);
    const line = `muster() { ${process.execPath} ${MUSTER} "$@"; }; ${command} ${start === 'exec' ? '' : '--yes'}`;
    const options = { cwd: operator.folder, env: operator.env, stdin: 'ignore', reject: false, all: true } as const;
    const { exitCode, all } = await lab.run('bash', ['-c', line], options);
    if (process.env.MUSTER_TEST_TRANSCRIPT) process.stderr.write(`\n$ ${command}\n${all}\n`);
    expect(exitCode, all).toBe(0);
  }

  async function expectNewDeployment() {
    await create(lab, deployment('proof'));
    await lab.kubectl(11, 'wait', '--for=condition=Available', '--timeout=3m', 'deployment/proof');
    await lab.kubectl(11, 'delete', 'deployment/proof');
  }

  /** Freezes the first member that starts to send a snapshot. The database must be large enough to take a moment. */
  async function expectBackupPastFrozenMember() {
    const log = '$(ls -t /var/log/pods/kube-system_etcd-*/etcd/*.log | head -1)';
    const freeze = `grep -qm1 'sending database snapshot' <(exec tail -n0 -f ${log} 2> /dev/null) && kill -STOP $(pgrep -x etcd)`;
    const traps = MASTERS.map((n) => lab.sh(n, freeze).then(() => n));
    await eventually(() => Promise.all(MASTERS.map((n) => lab.sh(n, 'pgrep -x tail')))).toBeTruthy();
    const backup = operator.succeed('etcd', 'backup', '-o', 'frozen.backup');
    const frozen = await Promise.any(traps);
    await Promise.all(MASTERS.map((n) => lab.sh(n, 'pkill -x tail || true')));
    expect(await backup.finally(() => lab.sh(frozen, 'pkill -CONT -x etcd || true'))).toContain('another member');
    await expectHealthy();
  }

  beforeAll(async () => {
    lab = await Lab.start({ name: 'sick' });
    operator = new Operator(lab);
    await lab.on(...MASTERS, ...WORKERS, 14);
    await operator.apply({ masters: MASTERS, workers: WORKERS });
    await lab.kubectl(11, 'label', 'node', 'h22', 'tier=fast', 'node-role.kubernetes.io/gpu=');
    await lab.kubectl(11, 'taint', 'node', 'h22', 'gpu=true:PreferNoSchedule');
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('is healthy at first', () => expectHealthy());

  it.for(sicknesses)('has $what named, and cured', async ({ on, inflict, undo, code, says, cure }) => {
    await Promise.all(on.map((n) => lab.sh(n, inflict)));
    try {
      const finding = await expectFinding(code, says);
      if (!finding.wholeCluster) expect(finding.host).toBe(lab.address(on[0]));
      if (cure) await paste(finding, cure);
    } finally {
      if (undo) await Promise.all(on.map((n) => lab.sh(n, undo)));
    }
    await expectHealthy();
    if (cure) await expectNewDeployment();
  });

  it("keeps a rebuilt host's labels and taints", async () => {
    const { metadata, spec } = await get(lab, 11, 'node', 'h22');
    expect(metadata.labels).toMatchObject({ tier: 'fast', 'node-role.kubernetes.io/gpu': '' });
    expect(spec.taints).toEqual([{ key: 'gpu', value: 'true', effect: 'PreferNoSchedule' }]);
    await expectCluster(lab, MASTERS, WORKERS);
  });

  it('names and rebuilds a worker whose kubelet broke before its join was confirmed', async () => {
    const isConfirming = ({ text }) => /^it has no Node yet|^its Node is not ready/.test(text);
    const cut = await operator.until(['node', 'rebuild', 'h21', '--yes'], isConfirming, (run) => run.kill('SIGKILL'));
    expect(cut.matched, cut.all).toBe(true);
    await lab.kubectl(11, 'wait', '--for=create', 'node/h21');
    const { uid } = (await get(lab, 11, 'node', 'h21')).metadata;
    await lab.sh(21, "echo 'maxPods: many' >> /var/lib/kubelet/config.yaml; systemctl restart kubelet");

    const codes = async () => (await check()).problems.map(({ code }) => code);
    await eventually(codes, 120).toEqual(expect.arrayContaining(['unfinished', 'kubelet-down']));
    await paste(
      (await check()).problems.find(({ code }) => code === 'kubelet-down'),
      'node rebuild',
    );
    expect((await get(lab, 11, 'node', 'h21')).metadata.uid).not.toBe(uid);
    await expectCluster(lab, MASTERS, WORKERS);
    await expectHealthy();
  });

  it('keeps a worker whose hostname and /etc/hosts are written anew at boot', async () => {
    await lab.sh(
      22,
      `systemctl stop kubelet; hostname other; echo '127.0.0.1 localhost' > /etc/hosts; systemctl start kubelet`,
    );
    const renewed = async () => (await get(lab, 11, '-n', 'kube-node-lease', 'lease', 'h22')).spec.renewTime;
    await eventually(renewed).not.toBe(await renewed());
    await operator.expectSettled();
  });

  it("rolls out etcd's quota, warns near it, and clears NOSPACE", async () => {
    const { etcd } = parseAllDocuments(lab.clusterfileDocuments)[0].toJS();
    const local = { ...etcd.local, extraArgs: [{ name: 'quota-backend-bytes', value: String(QUOTA) }] };
    const joinedAs = () => lab.sh(13, 'grep initial-cluster /etc/kubernetes/manifests/etcd.yaml');
    const { stdout: before } = await joinedAs();
    await operator.apply({
      masters: MASTERS,
      workers: WORKERS,
      documents: documentsWith(lab, { ClusterConfiguration: { etcd: { local } } }),
    });
    for (const n of MASTERS)
      expect((await lab.sh(n, 'pgrep -ax etcd')).stdout).toContain(`--quota-backend-bytes=${QUOTA}`);
    expect((await joinedAs()).stdout).toBe(before);

    await fillEtcd(lab, 0.82 * QUOTA);
    expect((await check()).warnings).toContainEqual(expect.stringMatching(/at [89]\d% of its quota of 64 MiB/));
    await expectBackupPastFrozenMember();
    await fillEtcd(lab);
    const finding = await expectFinding('etcd-full', /NOSPACE/);
    expect(await operator.expectExit(3, 'node', 'remove', 'h21', '--yes')).toContain('muster etcd defrag');
    await paste(finding, 'etcd defrag');
    expect(await lab.etcdctl(11, 'alarm', 'list')).toBe('');
    await expectNewDeployment();
  });

  it('says what the loss of hosts would cost', async () => {
    await create(lab, deployment('alone', { spec: { nodeSelector: { tier: 'fast' } } }));
    await lab.kubectl(11, 'wait', '--for=condition=Available', '--timeout=3m', 'deployment/alone');
    await operator.succeed('plan', '--if-lost', 'h11', 'h22');
    const loss = await operator.json('plan', '--if-lost', 'h11', 'h22');
    expect(loss).toMatchObject({ etcd: { quorum: true, healthy: 2 }, api: { holds: true, servers: ['h12', 'h13'] } });
    expect(loss.down).toContainEqual({ kind: 'Deployment', namespace: 'default', name: 'alone' });
    expect(loss.unplaceable).toEqual([
      { pod: expect.stringContaining('alone'), why: expect.stringContaining('selector') },
    ]);
    expect((await operator.json('plan', '--if-lost', 'h11', 'h12')).api.holds).toBe(false);
  });

  it('keeps the newest backups in a folder, and nothing else is deleted', async () => {
    const folder = join(operator.folder, 'backups');
    const others = ['lab-2020-01-02T000000Z.backup', 'lab-2-2020-01-01T000000Z.backup', 'mine.backup'];
    mkdirSync(folder);
    for (const name of ['lab-2020-01-01T000000Z.backup', ...others]) writeFileSync(join(folder, name), '');
    const { path } = await operator.json('etcd', 'backup', '--dir', 'backups', '--keep', '2');
    expect(readdirSync(folder).sort()).toEqual([...others, path.replace('backups/', '')].sort());
  });

  it("ends a master's join when another master dies, and gives its logs over SSH alone", async () => {
    const file = operator.read();
    const group = `    - ips: [${lab.address(14)}]\n      roles: [master]\n      ssh: { passwd: root-14 }\n`;
    writeFileSync(operator.file, file.replace('  hosts:\n', `  hosts:\n${group}`));
    const isJoining = ({ event, text }) => event === 'progress' && text === 'kubeadm join';
    const { events, exitCode } = await operator.until(['apply', '--yes'], isJoining, () => lab.off(12));
    const { problem, durationMs } = events.find(({ event, kind }) => event === 'step-finished' && kind === 'join');
    if (process.env.MUSTER_TEST_TRANSCRIPT) process.stderr.write(`${problem.message}\nafter ${durationMs} ms\n`);
    expect([exitCode, problem.message]).toEqual([1, expect.stringContaining('the etcd on h12 has gone down')]);
    expect((await lab.sh(14, 'pgrep -x kubeadm', { reject: false })).stdout).toBe('');
    expect(await memberNames(lab, 11)).toEqual(['h11', 'h12', 'h13']);
    writeFileSync(operator.file, file);

    await lab.off(13);
    await lab.sh(21, 'systemctl restart kubelet');
    expect(await operator.succeed('logs', 'h11', '--part', 'etcd', '-n', '500')).toContain('"msg"');
    expect(await operator.succeed('logs', 'h21', '-n', '2000')).toContain('Started kubelet');
  });

  it('is described in one file, with no secret, while the API is down', async () => {
    await operator.succeed('support', '-o', 'support.tgz');
    const tar = (flag: string) => execa({ cwd: operator.folder })`tar ${flag} support.tgz`;
    const names = (await tar('-tzf')).stdout;
    for (const name of [
      'status.json',
      'history.json',
      'h11-198.18.0.11/etcd.log',
      'h21-198.18.0.21/balancer.log',
      'h12-198.18.0.12/error.txt',
    ])
      expect(names).toContain(name);
    expect((await tar('-xOzf')).stdout).not.toMatch(/root-\d\d|PRIVATE KEY|\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
  });
});
