import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { expectCluster, get, nodes, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { applyExpecting, roster } from '../workloads/cluster.js';

const TOKEN = 'a-token-for-hooks';

/** It notes each run and whether the host is in a cluster then, and fails or hangs where the test has asked for that. */
const SCRIPT = `#!/bin/sh
[ -e /etc/kubernetes/kubelet.conf ] && where=inside || where=outside
echo "$MUSTER_HOOK $MUSTER_NODE_NAME $MUSTER_ROLE $where" >> /root/hooks
echo "$MUSTER_HOOK has the token $API_TOKEN"
[ ! -e "/root/hang-$MUSTER_HOOK" ] || exec sleep 600
[ ! -e "/root/fail-$MUSTER_HOOK" ] || { echo 'the disk is missing' >&2; exit 1; }
`;

describeOnLab('hooks', () => {
  const scene = stage([11, 21, 22], { name: 'hooks' });
  const hooks = ['before-join', 'after-join', 'before-remove', 'after-remove'].map((on) => ({
    on,
    roles: ['node'],
    run: './note.sh',
    timeout: '10s',
  }));
  const apply = (code: number, workers: number[], ...args: string[]) => {
    const settings = {
      hooks: [...hooks, { on: 'after-join', roles: ['master'], run: 'echo $MUSTER_CLUSTER > hooks' }],
    };
    const wanted = roster(scene.lab, workers, { settings, spec: { env: [`API_TOKEN=${TOKEN}`] } });
    return applyExpecting(code, scene.operator, wanted, ...args);
  };
  /** The runs since the last look. */
  const ranOn = async (n: number) => (await scene.lab.sh(n, 'cat /root/hooks && : > /root/hooks')).stdout.split('\n');

  it('run around a join, and a failing one stops only its own host', async () => {
    const { lab, operator } = scene;
    writeFileSync(join(operator.folder, 'note.sh'), SCRIPT);
    await lab.sh(22, 'touch /root/fail-before-join');
    const output = await apply(1, [21, 22]);
    expect(output).toContain('the disk is missing');
    expect(output).not.toContain(TOKEN);

    await expectCluster(lab, [11], [21]);
    expect(await tracesOn(lab, 22)).toEqual([]);
    expect(await ranOn(11)).toEqual(['lab']);
    expect(await ranOn(21)).toEqual(['before-join h21 node outside', 'after-join h21 node inside']);
    expect(await ranOn(22)).toEqual(['before-join h22 node outside']);
  });

  it('leave their output in the journal, without its secrets', async () => {
    const history = await scene.operator.succeed('history', '--host', 'h21');
    expect(history).toContain('after-join has the token');
    expect(history).not.toContain(TOKEN);
  });

  it('are killed at their time limit, and an after-join hook runs again in the next apply', async () => {
    const { lab, operator } = scene;
    await lab.sh(22, 'mv /root/fail-before-join /root/hang-after-join');
    expect(await apply(1, [21, 22])).toContain('Its time limit is 10 s');
    await expectCluster(lab, [11], [21, 22]);
    expect((await lab.sh(22, 'pgrep -c -f "^sleep 600" || true')).stdout).toBe('0');
    expect(await operator.succeed('status')).toContain('its after-join hooks have not run');

    await ranOn(22);
    await lab.sh(22, 'rm /root/hang-after-join');
    await apply(0, [21, 22]);
    expect(await ranOn(22)).toEqual(['after-join h22 node inside']);
    await operator.expectSettled();
  });

  it('keep a host whose before-remove hook fails, and run around its wipe', async () => {
    const { lab } = scene;
    await lab.sh(22, 'touch /root/fail-before-remove');
    await apply(1, [21]);
    expect((await get(lab, 11, 'node', 'h22')).spec.unschedulable).toBe(true);
    expect(await ranOn(22)).toEqual(['before-remove h22 node inside']);

    await lab.sh(22, 'rm /root/fail-before-remove');
    await apply(0, [21]);
    expect(await ranOn(22)).toEqual(['before-remove h22 node inside', 'after-remove h22 node outside']);
    expect(await tracesOn(lab, 22)).toEqual([]);
  });

  it('are skipped on a dead host, and run when it is wiped later', async () => {
    const { lab, operator } = scene;
    await lab.off(21);
    expect(await apply(0, [], '--force-remove', 'h21')).toContain('hooks of h21 are skipped: it is dead');
    expect(await nodes(lab, 11)).toEqual({ h11: true });

    await lab.on(21);
    await operator.succeed('node', 'cleanup', 'h21', '--yes');
    expect(await ranOn(21)).toEqual(['before-remove h21 node inside', 'after-remove h21 node outside']);
  });
});
