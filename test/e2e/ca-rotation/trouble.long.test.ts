import { expect, it } from 'vitest';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { runUnderFire } from '../support/under-fire.js';
import { stage } from '../support/stage.js';
import { expectOnly, expectWorking, trustedOn } from './trust.js';

const TOKEN_SECRET = {
  apiVersion: 'v1',
  kind: 'Secret',
  type: 'kubernetes.io/service-account-token',
  metadata: { name: 'robot', annotations: { 'kubernetes.io/service-account.name': 'default' } },
};

describeOnLab('a rotation of the CAs that does not go straight', () => {
  const scene = stage([11, 21, 22], { name: 'rotation' });
  const rotate = (...flags: string[]) => ['certs', 'rotate-ca', '--yes', ...flags];
  const token = async () => atob((await get(scene.lab, 11, 'secret', 'robot')).data?.token ?? '');
  const accepts = async (flags: string) =>
    (await scene.lab.sh(11, `kubectl auth whoami ${flags}`, { reject: false })).exitCode === 0;
  const acceptsToken = (text: string) =>
    accepts(`--kubeconfig /dev/null --server https://127.0.0.1:6443 --insecure-skip-tls-verify --token ${text}`);
  let old: string[];

  it('keeps the old credentials working, and is undone', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11], workers: [21] });
    await lab.sh(11, 'kubectl create -f - && cp $KUBECONFIG /root/old.conf', { input: JSON.stringify(TOKEN_SECRET) });
    await expectWorking(lab, 11, 'witness');
    await operator.succeed('etcd', 'backup', '-o', 'before');
    old = await trustedOn(lab, 11);

    expect(await operator.succeed(...rotate())).toMatch(/default\/witness-[^]*default\/robot/);
    expect(await trustedOn(lab, 11)).toHaveLength(8);
    expect(await accepts('--kubeconfig /root/old.conf')).toBe(true);
    expect(await acceptsToken(await token())).toBe(true);
    expect(await operator.expectExit(3, 'certs', 'renew', '--yes')).toContain('while the CAs are being replaced');

    await lab.sh(11, 'cp $KUBECONFIG /root/between.conf');
    await operator.succeed(...rotate('--undo'));
    expect(await trustedOn(lab, 11)).toEqual(old);
    await expectOnly(lab, 11, old[0]);
    expect(await accepts('--kubeconfig /root/old.conf')).toBe(true);
    expect(await accepts('--kubeconfig /root/between.conf')).toBe(false);
    await operator.succeed('status', '--check');
  });

  it('resumes after a kill at each step, takes in a worker, and waits for one that is down', async () => {
    const { lab, operator } = scene;
    const oldToken = await token();
    expect(await runUnderFire(operator, rotate(), { 'trust-ca': 2500, 'sign-with-ca': 3000 })).toEqual(
      expect.arrayContaining(['end of create-ca h11', 'middle of sign-with-ca h11', 'start of reissue-kubelet h21']),
    );
    await operator.apply({ masters: [11], workers: [21, 22] });

    await lab.off(21);
    expect(await operator.expectExit(3, ...rotate('--finish'))).toMatch(/h21: .*The old CAs stay trusted/s);
    expect(await accepts('--kubeconfig /root/old.conf')).toBe(true);
    await lab.on(21);
    expect(await runUnderFire(operator, rotate('--finish'), { 'drop-ca': 2500 })).toEqual(
      expect.arrayContaining(['end of serve-with-ca h11', 'middle of drop-ca h11', 'start of end-rotation h11']),
    );

    const now = await trustedOn(lab, 11);
    expect(now.filter((each) => old.includes(each))).toEqual([]);
    await expectOnly(lab, 11, now[0]);
    expect(await accepts('--kubeconfig /root/old.conf')).toBe(false);
    expect([await acceptsToken(oldToken), await acceptsToken(await token())]).toEqual([false, true]);
    expect((await lab.sh(11, 'ls /etc/kubernetes/pki/muster')).stdout).toBe('history\nstage');
    await expectCluster(lab, [11], [21, 22]);
    await expectWorking(lab, 11, 'after');
  });

  it('restores a backup from before it, under the new CAs', async () => {
    const { lab, operator } = scene;
    const now = await trustedOn(lab, 11);
    await operator.succeed('etcd', 'restore', 'before', '--yes');
    expect(await trustedOn(lab, 11)).toEqual(now);
    await expectOnly(lab, 11, now[0]);
    await eventually(async () => acceptsToken(await token())).toBe(true);
    await expectWorking(lab, 11, 'after');

    await lab.reinstall(11);
    const accept = ['--accept-new-host-key', lab.address(11)];
    expect(await operator.expectExit(3, 'etcd', 'restore', 'before', '--yes', ...accept)).toContain('holds other CAs');
  });
});
