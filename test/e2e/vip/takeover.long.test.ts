import { expect, it, onTestFinished } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { eventually, expectCluster } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { expectVip, holders } from './vip.js';

const MASTERS = [11, 12, 13];
const ROUNDS = 2;

// The times are printed for docs/performance.md. No test depends on them.
describeOnLab('the takeover of apiVip', () => {
  const scene = stage([...MASTERS, 14], { mirror: true });
  const vip = () => scene.lab.address(154);

  /** Asks the VIP for /readyz ten times a second during `act`, and prints the longest time without an answer. */
  async function measureGap(what: string, act: () => Promise<unknown>) {
    const ask = `curl -skf --noproxy '*' --connect-timeout 0.3 -m 1 -o /dev/null https://${vip()}:6443/readyz`;
    const asking = scene.lab.run('bash', ['-c', `while sleep 0.1; do ${ask} && date +%s.%N; done`], { reject: false });
    await new Promise((resolve) => asking.stdout.once('data', resolve));
    try {
      await act();
      await new Promise((resolve) => asking.stdout.once('data', resolve));
    } finally {
      asking.kill();
    }
    const times = String((await asking).stdout)
      .split('\n')
      .map(Number);
    const gap = Math.max(...times.slice(1).map((time, index) => time - times[index]));
    process.stderr.write(`${what}: no answer for ${gap.toFixed(1)} s\n`);
  }

  async function awaitMove(from: number) {
    const others = MASTERS.filter((n) => n !== from);
    await eventually(() => holders(scene.operator, vip(), others)).toHaveLength(1);
    await expectVip(scene.operator, vip(), others);
  }

  async function awaitReturn(n: number) {
    await eventually(
      async () => (await scene.lab.sh(n, 'bash /etc/muster/vip/check', { reject: false })).exitCode,
    ).toBe(0);
    await expectCluster(scene.lab, MASTERS);
  }

  it('follows a power cut', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: MASTERS, settings: { apiVip: { address: vip() } } });
    for (let round = 0; round < ROUNDS; round++) {
      const holder = await expectVip(operator, vip(), MASTERS);
      await measureGap('power cut', () => lab.off(holder).then(() => awaitMove(holder)));
      await lab.on(holder);
      await awaitReturn(holder);
    }
  });

  it('follows the death of the API server alone', async () => {
    const { lab, operator } = scene;
    for (let round = 0; round < ROUNDS; round++) {
      const holder = await expectVip(operator, vip(), MASTERS);
      const kill = 'systemctl stop kubelet && kill -KILL $(pidof kube-apiserver)';
      await measureGap('API server killed', () => lab.sh(holder, kill).then(() => awaitMove(holder)));
      await lab.sh(holder, 'systemctl start kubelet');
      await awaitReturn(holder);
    }
  });

  it('comes before each restart that muster makes', async () => {
    const { lab, operator } = scene;
    const holder = await expectVip(operator, vip(), MASTERS);
    const since = `@${Math.ceil(Date.now() / 1000)}`;
    await measureGap('certs renew', () => operator.succeed('certs', 'renew', '--yes'));
    const { stdout } = await lab.sh(holder, `journalctl --unit muster-vip --since ${since} --output cat`);
    // It let go because it was stopped, and not because its check had failed.
    expect(/sent 0 priority|FAULT STATE/.exec(stdout)?.[0], stdout).toBe('sent 0 priority');
    expect(stdout.indexOf('Stopping')).toBeLessThan(stdout.indexOf('sent 0 priority'));
    await expectVip(operator, vip(), MASTERS);
  });

  it('is not disturbed by another cluster with the same VRRP router ID', async () => {
    const { lab, operator } = scene;
    const holder = await expectVip(operator, vip(), MASTERS);
    const neighbour = new Operator(lab);
    onTestFinished(() => neighbour.leave());
    await neighbour.apply({ masters: [14], settings: { apiVip: { address: lab.address(180) } } });
    const routerId = async (n: number) => (await lab.sh(n, 'grep router_id /etc/muster/vip/keepalived.conf')).stdout;
    expect(await routerId(14)).toBe(await routerId(11));
    await expectVip(neighbour, lab.address(180), [14]);
    expect(await expectVip(operator, vip(), MASTERS)).toBe(holder);
  });
});
