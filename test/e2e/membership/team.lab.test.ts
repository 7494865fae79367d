import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { definedCommands } from '../../cli/defined-commands.js';
import { eventually, expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';

const MARKED = `Mk1 'it''s' "$HOME" \`id\` ünï§`;
const MARKED_SUDO = 'Mk2 $(reboot) ß';

describeOnLab('two operators and one cluster', () => {
  const scene = stage([11, 21, 22, 23], { name: 'team' });
  let ann: Operator, bob: Operator;
  const transcript: string[] = [];
  const [m11, w21] = [
    { n: 11, ssh: { passwdEnv: 'SECRET_11' } },
    { n: 21, ssh: { passwdCommand: 'touch ran-a-command; printenv SECRET_21' } },
  ];

  /** Makes the next kubeadm join on a host wait until the returned function is called. */
  async function holdJoin(n: number) {
    const held =
      '#!/bin/sh\n[ "$1" != join ] || while [ -e /run/hold ]; do sleep 0.1; done\nexec /usr/bin/kubeadm "$@"\n';
    await scene.lab.sh(n, 'touch /run/hold; cat > /usr/local/bin/kubeadm; chmod +x /usr/local/bin/kubeadm', {
      input: held,
    });
    return () => scene.lab.sh(n, 'rm /run/hold');
  }
  const isJoining = ({ text }) => text === 'kubeadm join';

  beforeAll(async () => {
    const { lab } = scene;
    [ann, bob] = [scene.operator, new Operator(lab)];
    for (const n of [11, 21]) await lab.sh(n, 'chpasswd', { input: `root:${MARKED}\n` });
    await lab.sh(22, 'chpasswd', { input: `ops:${MARKED_SUDO}\n` });
    for (const operator of [ann, bob]) Object.assign(operator.env, { SECRET_11: MARKED, SECRET_21: MARKED });
    ann.env.MUSTER_STATE_KEY = 'the key of the team';
    for (const n of [11, 21, 22]) {
      await lab.sh(
        n,
        `systemd-run --unit spy bash -c 'while sleep 0.2; do ps -eww -o args | grep -aE "Mk[12]|[a-z0-9]{6}[.][a-z0-9]{16}|certificate-key [0-9a-f]" | grep -v grep >> /root/spied; done'`,
      );
    }
  });
  afterAll(() => bob?.leave());

  it('lets only one of two first applies run init', async () => {
    for (const operator of [ann, bob]) operator.write({ masters: [m11], workers: [w21] });
    const first = await ann.until(
      ['apply', '--yes', '--verbose'],
      ({ kind }) => kind === 'init',
      async () => {
        expect(await bob.expectExit(3, 'apply', '--yes')).toContain('locked');
      },
    );
    expect(first.exitCode, first.all).toBe(0);
    transcript.push(first.all);
    await expectCluster(scene.lab, [11], [21]);
  });

  it('gives a teammate with no state the same plan', async () => {
    rmSync(bob.home, { recursive: true });
    for (const operator of [ann, bob]) operator.write({ masters: [m11], workers: [w21, 23] });
    const plan = await ann.json('plan');
    expect(plan.steps).toMatchObject([{ kind: 'join' }]);
    expect(await bob.json('plan')).toEqual(plan);
    expect(await bob.states()).toEqual({ h11: 'ready', h21: 'ready' });
  });

  it('tells a second apply who holds the lock and at which step, and lets it wait', async () => {
    const release = await holdJoin(23);
    let waiting;
    const first = await ann.until(['apply', '--yes'], isJoining, async (run) => {
      await eventually(
        async () =>
          (await get(scene.lab, 11, '-n', 'kube-system', 'lease', 'muster')).metadata.annotations['muster/holder'],
      ).toContain('join h23');
      expect(await bob.expectExit(3, 'apply', '--yes')).toMatch(
        /locked: \S+@\S+ has been running "apply --yes" since .* at step 1 join h23/,
      );
      expect(await ann.expectExit(3, 'apply', '--yes')).toContain('at step 1 join h23');
      for (const operator of [ann, bob]) {
        const status = await operator.succeed('status');
        expect(status).toMatch(/A run is under way: \S+ has been running "apply --yes" .* at step 1 join h23/);
        expect(status).not.toContain('next: muster apply');
      }
      // As when the terminal closes: the running step must still finish.
      run.kill('SIGHUP');
      waiting = bob.succeed('apply', '--yes', '--lock-timeout', '3m');
      await release();
    });
    expect(first.exitCode, first.all).toBe(0);
    expect(first.all).toContain('Stopping: running steps finish');
    expect(await waiting).toContain('Nothing to do.');
    await expectCluster(scene.lab, [11], [21, 23]);
  });

  it('refuses a saved plan whose file, record or membership has changed', async () => {
    const { lab } = scene;
    const roster = {
      masters: [m11],
      workers: [w21, { n: 22, ssh: { user: 'ops', pk: lab.keyPath, sudoPasswdFile: 'sudo.txt' } }, 23],
    };
    await lab.sh(22, 'cp -r /root/.ssh /home/ops/ && chown -R ops /home/ops/.ssh');
    writeFileSync(join(ann.folder, 'sudo.txt'), `${MARKED_SUDO}\n`);
    ann.write(roster);
    transcript.push(await ann.expectExit(2, 'plan', '--out', 'saved.plan', '--detailed-exitcode', '--verbose'));

    ann.write({ ...roster, workers: [w21] });
    expect(await ann.expectExit(3, 'apply', 'saved.plan', '--yes')).toContain(
      'Clusterfile, or a value for it, has changed',
    );
    ann.write(roster);
    await lab.sh(11, 'kubectl create -f -', {
      input: '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "visitor"}}',
    });
    expect(await ann.expectExit(3, 'apply', 'saved.plan', '--yes')).toContain('visitor has joined');
    await lab.kubectl(11, 'delete', 'node', 'visitor');
    await ann.succeed('plan', '--out', 'other.plan');
    expect(await tracesOn(lab, 22)).toEqual([]);
  });

  it('resumes a saved plan after a kill, taking its own Lease back at once', async () => {
    const release = await holdJoin(22);
    await ann.until(['apply', 'saved.plan', '--yes'], isJoining, (run) => run.kill('SIGKILL'));
    // The Lease that the killed run has left is not a run under way.
    for (const operator of [ann, bob]) expect(await operator.json('status')).not.toHaveProperty('running');
    await release();
    const resumed = await ann.succeed('apply', 'saved.plan', '--yes', '--verbose');
    transcript.push(resumed);
    expect(resumed).not.toContain('holds the lock');
    await expectCluster(scene.lab, [11], [21, 22, 23]);
    expect(await ann.expectExit(3, 'apply', 'other.plan', '--yes')).toContain('changed the record');
  });

  it("stops a checkout that predates a teammate's new host", async () => {
    expect(await bob.expectExit(3, 'apply', '--yes')).toMatch(/h22 was added by \S+@\S+ at 20/);
    await expectCluster(scene.lab, [11], [21, 22, 23]);
  });

  it('shows no password, token or key in output, logs, plans, state, the Secret or process lists', async () => {
    const { lab } = scene;
    // Those that would change this cluster stop at their plan, for want of --yes.
    const spare = lab.address(24);
    const lines = [
      ...[
        'validate',
        'plan',
        'apply',
        'status',
        'history',
        'abort',
        'watch --once',
        'kubeconfig -o kubeconfig',
        'reset',
      ],
      ...['node cleanup h21', 'node forget h21', `node replace h23 --with ${spare}`, 'node remove h21'],
      ...[
        'etcd backup --seal -o backup',
        'etcd restore backup',
        'etcd remove-member 1',
        'etcd recover --from h11 --dead h21',
      ],
      ...[
        'certs check',
        'certs renew',
        'certs rotate-ca',
        'cert --alt-names api.invalid',
        `import --from ${lab.address(11)}`,
        'completion bash',
      ],
      ...[`add --nodes ${spare}`, `delete --nodes ${lab.address(21)}`, 'exec true', 'scp Clusterfile /root/copy'],
      ...['run ./no-such-image.tar', 'load -i no-such-image.tar', `gen none:1 --masters ${spare} -o generated`],
      ...[`init --masters ${spare} -o first`, 'bundle -o bundle', 'logs h21', 'support -o support.tgz'],
      ...['node rebuild h21', 'node maintenance h21', 'node reboot h21', 'etcd defrag'],
      `node move h22 --to ${spare}`,
    ];
    expect(definedCommands().filter((name) => !lines.some((line) => `${line} `.startsWith(`${name} `)))).toEqual([]);
    for (const line of lines) {
      const login = /^(node (?!rebuild)|add|run)/.test(line) ? ['-p', MARKED] : [];
      transcript.push((await ann.muster(...line.split(' '), ...login, '--verbose')).all);
    }

    const { data } = await get(lab, 11, '-n', 'kube-system', 'secret', 'muster-state');
    const shared = gunzipSync(Buffer.from(data.record, 'base64')).toString();
    expect(shared).toContain('h22');
    expect(shared).not.toContain('printenv');
    const stored = readdirSync(ann.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const texts = [
      ...transcript,
      shared,
      ...Object.values(data).map((value) => atob(value as string)),
      ...[
        ...stored.map((entry) => join(entry.parentPath, entry.name)),
        ...['saved.plan', 'backup'].map((name) => join(ann.folder, name)),
      ].map((path) => readFileSync(path, 'utf8')),
    ];
    for (const text of texts) expect(text).not.toMatch(/Mk[12] |root-23|PRIVATE KEY|\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
    for (const n of [11, 21, 22]) expect((await lab.sh(n, 'systemctl stop spy; cat /root/spied')).stdout).toBe('');
  });

  it('takes over from a killed holder once its Lease runs out, and needs the key only for a removed host', async () => {
    const { lab } = scene;
    ann.write({ masters: [m11], workers: [w21, 23] });
    await lab.sh(22, `printf '#!/bin/sh\\nsleep 5; exec /usr/bin/kubeadm "$@"' > /usr/local/bin/kubeadm`);
    const isWiping = ({ event, kind }) => event === 'step-started' && kind === 'ssh-cleanup';
    await ann.until(['apply', '--yes'], isWiping, async (run) => {
      await eventually(async () => (await lab.sh(22, 'systemctl is-active muster-job', { reject: false })).stdout).toBe(
        'activating',
      );
      run.kill('SIGKILL');
    });

    const keyless = await bob.expectExit(3, 'apply', '--yes');
    expect(keyless).toMatch(/holds the lock[^]*-u USER -p PASSWORD/);

    const carol = new Operator(lab);
    carol.env = { ...carol.env, MUSTER_STATE_KEY: ann.env.MUSTER_STATE_KEY, SECRET_11: MARKED };
    carol.write({ masters: [m11], workers: [{ n: 21, ssh: {} }, 23] });
    await carol.succeed('apply', '--yes');
    expect(readdirSync(carol.folder)).not.toContain('ran-a-command');
    carol.leave();
    await expectCluster(lab, [11], [21, 23]);
    expect(await tracesOn(lab, 22)).toEqual([]);
  });

  it('starts no more steps once it has lost the Lease', async () => {
    const { lab } = scene;
    await lab.sh(22, 'rm /usr/local/bin/kubeadm');
    const release = await holdJoin(22);
    ann.write({ masters: [m11], workers: [w21, 22] });
    const { events, exitCode } = await ann.until(['apply', '--yes'], isJoining, async () => {
      await lab.kubectl(
        11,
        '-n',
        'kube-system',
        'annotate',
        '--overwrite',
        'lease',
        'muster',
        'muster/holder={"who":"thief"}',
      );
      await release();
    });
    expect(exitCode).toBe(3);
    expect(events.find(({ problem }) => problem)?.problem.message).toContain("lost the cluster's lock to thief");
    await expectCluster(lab, [11], [21, 22, 23]);
    await lab.kubectl(11, '-n', 'kube-system', 'delete', 'lease', 'muster');
  });

  it('reaches a removed host after its variable has gone, and reports copies that have diverged', async () => {
    const { lab } = scene;
    const readSecret = async () => (await get(lab, 11, '-n', 'kube-system', 'secret', 'muster-state')).data;
    const before = await readSecret();
    cpSync(ann.home, `${ann.home}-before`, { recursive: true });
    delete ann.env.SECRET_21;
    await ann.apply({ masters: [m11], workers: [22, 23] }, '--no-wait-for-replacements');
    expect(await tracesOn(lab, 21)).toEqual([]);

    // A second history grows from the same past, as it would after a restore of etcd.
    await lab.kubectl(
      11,
      '-n',
      'kube-system',
      'patch',
      'secret',
      'muster-state',
      '--type',
      'merge',
      '-p',
      JSON.stringify({ data: before }),
    );
    const home = ann.home;
    ann.env.MUSTER_HOME = `${home}-before`;
    await ann.succeed('node', 'forget', 'h21', '--yes');
    const theirs = await readSecret();
    ann.env.MUSTER_HOME = home;
    expect(await ann.expectExit(3, 'apply', '--yes')).toContain('diverged');
    expect(await readSecret()).toEqual(theirs);
    await ann.succeed('apply', '--yes', '--trust-state', 'local');
    await ann.expectSettled();
  });

  it('goes by the local copy while the API is down', async () => {
    await scene.lab.off(11);
    expect(await ann.states()).toMatchObject({ h11: 'unreachable' });
  });
});
