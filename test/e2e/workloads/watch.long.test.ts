import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, expectCluster, fences, get, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { attachments, expectPods, podsOf, roster } from './cluster.js';
import { DRIVER, TestDriver } from './csi/driver.js';
import { create, csiVolume, MASTER, statefulSet } from './manifests.js';
import { failedHosts, finished, note, startWatch } from './watching.js';

describeOnLab('watch', () => {
  const scene = stage([MASTER, 21, 22, 23, 31, 32], { name: 'watch' });
  let driver: TestDriver;

  const apply = (workers: number[], failover: object, ...args: string[]) => {
    const settings = { failover: { enabled: true, period: '1s', ...failover } };
    const wanted = roster(scene.lab, workers, { spares: [31, 32], settings });
    return scene.operator.apply(wanted, '--connect-timeout', '2s', ...args);
  };
  const nodeNames = async () => Object.keys(await nodes(scene.lab, MASTER));
  const expectVolumeKept = async () => {
    expect(await podsOf(scene.lab, 'db')).toMatchObject([{ node: 'h21' }]);
    expect(await attachments(scene.lab)).toEqual({ db: 'h21' });
    const { spec } = await get(scene.lab, MASTER, 'node', 'h21');
    expect(JSON.stringify(spec.taints ?? [])).not.toContain('out-of-service');
  };

  /** Each round lists the leases, and the API server counts that. */
  async function leaseLists() {
    const { stdout } = await scene.lab.sh(
      MASTER,
      `kubectl get --raw /metrics | grep '^apiserver_request_total.*"leases",scope="namespace".*"LIST"' || echo 0`,
    );
    return Number(stdout.split(' ').at(-1));
  }

  beforeAll(() => apply([21, 22], { period: '1h' }));
  afterAll(() => driver?.stop());

  it('has a unit that systemd accepts', async () => {
    const inputFile = join(import.meta.dirname, '../../../examples/muster-watch.service');
    const verify = 'cat > /run/muster-watch.service && systemd-analyze verify /run/muster-watch.service';
    expect((await scene.lab.sh(21, verify, { inputFile, all: true })).all).toBe('');
  });

  it('does not grow in memory, connections or timers', async () => {
    const { operator } = scene;
    const VITALS = join(operator.folder, 'vitals.json');
    const { env } = operator;
    operator.env = { ...env, VITALS, NODE_OPTIONS: `--expose-gc --import ${join(import.meta.dirname, 'vitals.mjs')}` };
    const watch = startWatch(operator, '1ms');
    operator.env = env;
    const vitalsAfter = async (rounds: number) => {
      const goal = (await leaseLists()) + rounds;
      await expect.poll(leaseLists, { timeout: 600_000, interval: 3000 }).toBeGreaterThan(goal);
      rmSync(VITALS, { force: true });
      watch.running.kill('SIGUSR2');
      await eventually(async () => existsSync(VITALS)).toBe(true);
      return JSON.parse(readFileSync(VITALS, 'utf8'));
    };

    const early = await vitalsAfter(400);
    const late = await vitalsAfter(500);
    expect(late.bytes - early.bytes).toBeLessThan(500_000);
    // A sample may fall inside a round.
    expect(late.timers - early.timers).toBeLessThan(8);
    expect(late.descriptors - early.descriptors).toBeLessThan(4);
    await watch.stop();
  });

  it('records failures, holds back past maxUnhealthy, and drops the record of a host that recovers', async () => {
    const { lab, operator } = scene;
    driver = new TestDriver(lab, MASTER);
    await driver.start([21, 22, 31]);
    await create(lab, ...csiVolume('db', DRIVER), statefulSet('db', { prefers: 21, claim: 'db' }));
    await expectPods(lab, { db: ['ready on h21'] });

    const watch = startWatch(operator);
    await lab.off(21, 22);
    await watch.expectEvent(note(/h21 is dead/));
    await watch.expectEvent(note(/h22 is dead/));
    expect(await failedHosts(operator)).toEqual([lab.address(21), lab.address(22)]);

    await apply([21, 22], {});
    await watch.expectEvent(note(/No failover: h21.*h22 are down, and failover.maxUnhealthy is 1/));
    await apply([21, 22], { period: '1h' });
    await lab.on(22);
    await watch.expectEvent(note(/h22 is no longer dead/));
    await watch.stop();
    expect(await failedHosts(operator)).toEqual([lab.address(21)]);
    await eventually(() => nodes(lab, MASTER)).toEqual({ h11: true, h21: false, h22: true });
    await driver.startPlugins(22);
  });

  it("joins a worker's spare without a power-off command, and leaves the Node and its volume", async () => {
    const { lab, operator } = scene;
    await apply([21, 22], {});
    await operator.succeed('watch', '--once');
    await eventually(() => nodes(lab, MASTER)).toEqual({ h11: true, h21: false, h22: true, h31: true });
    await expectVolumeKept();
    await operator.expectSettled();
  });

  it('leaves them too when the command fails, and gives way or stops while it hangs', async () => {
    const watch = startWatch(scene.operator);
    await apply([21, 22], { powerOffCommand: 'exit 7' });
    await watch.expectEvent({ problem: expect.objectContaining({ message: expect.stringContaining('exit code 7') }) });

    for (const mark of ['first', 'second']) {
      await apply([21, 22], { powerOffCommand: `touch ${mark}; sleep 600` });
      await eventually(async () => existsSync(join(scene.operator.folder, mark))).toBe(true);
    }
    await watch.expectEvent(note(/Gave way/));
    await watch.stop();
    expect(await nodeNames()).toEqual(['h11', 'h21', 'h22', 'h31']);
    await expectVolumeKept();
  });

  const powerOffCommand = 'echo $MUSTER_CLUSTER $MUSTER_HOST $MUSTER_NODE_NAME $MUSTER_ROLE >> switched-off';

  it('removes the worker once the command succeeds, and apply agrees', async () => {
    const { lab, operator } = scene;
    await apply([21, 22], { powerOffCommand });
    await operator.succeed('watch', '--once');

    expect(readFileSync(join(operator.folder, 'switched-off'), 'utf8')).toBe(`lab ${lab.address(21)} h21 node\n`);
    await expectCluster(lab, [MASTER], [22, 31]);
    await expectPods(lab, { db: [expect.stringMatching(/^ready on h(22|31)$/)] });
    expect(await fences(lab, MASTER)).toEqual(['h21']);
    await operator.expectSettled();
    expect(await operator.succeed('watch', '--once')).toContain('Nothing to do.');
  });

  it("scales down past a failed host while its spare's join is stuck, and then up", async () => {
    const { lab, operator } = scene;
    await lab.sh(
      32,
      `kubeadm=$(command -v kubeadm) && mv $kubeadm $kubeadm.real
       printf '#!/bin/sh\\n[ "$1" != join ] || { touch /run/stuck; exec sleep 3600; }\\nexec $0.real "$@"\\n' > $kubeadm
       chmod +x $kubeadm`,
    );
    const watch = startWatch(operator);
    await lab.off(22);
    await watch.expectEvent(finished('force-remove', 'h22'));
    await lab.sh(32, 'until [ -e /run/stuck ]; do sleep 0.2; done', { timeout: 150_000 });

    await apply([21], { powerOffCommand });
    await watch.expectEvent(note(/Gave way/));
    expect(await failedHosts(operator)).not.toContain(lab.address(22));
    expect(await tracesOn(lab, 32)).toEqual([]);

    await apply([21, 23], { powerOffCommand });
    await watch.stop();
    await expectCluster(lab, [MASTER], [23, 31]);
    await operator.expectSettled();
  });

  // Last, since Kubernetes' own controllers take a minute to get over it.
  it('survives an outage of the API and of SSH', async () => {
    const { lab, operator } = scene;
    const watch = startWatch(operator, '300ms');
    const notes = async () => watch.events().map(({ text }) => text);
    const rounds = await leaseLists();
    await eventually(leaseLists).toBeGreaterThan(rounds);

    await lab.sh(MASTER, 'mv /etc/kubernetes/manifests/kube-apiserver.yaml /root; kill -9 $(pidof kube-apiserver)');
    await watch.expectEvent(note(/Kubernetes API/));
    await lab.sh(MASTER, 'mv /root/kube-apiserver.yaml /etc/kubernetes/manifests');
    await watch.expectEvent(note(/answers again/));

    const seen = (await notes()).length;
    await lab.sh(MASTER, 'systemctl stop ssh; kill $(pidof sshd-session)');
    await eventually(async () => (await notes()).length).toBeGreaterThan(seen);
    await lab.sh(MASTER, 'systemctl start ssh');
    await eventually(async () => (await notes()).at(-1)).toMatch(/answers again/);
    await watch.stop();
    expect(await failedHosts(operator)).toEqual([lab.address(21)]);
  });
});
