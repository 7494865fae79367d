import { setTimeout as sleep } from 'node:timers/promises';
import { createSign } from 'node:crypto';
import { expect, it } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';
import { expectCluster, get, tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { expectOnly, expectWorking, trustedOn } from './trust.js';

const MASTERS = [11, 12, 13];

describeOnLab('shutting out a master that was removed by force', () => {
  const scene = stage([...MASTERS, 14, 21], { name: 'lock-out' });
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script, { reject: false, all: true })).all;
  let old: string[];
  let teammate: Operator;

  /** What h14 can do to h11 with the keys on its disk. */
  async function tryKeys() {
    const { lab } = scene;
    const key = await sh(14, 'cat /etc/kubernetes/pki/sa.key');
    const [, claims] = (await lab.kubectl(11, 'create', 'token', 'default')).split('.');
    const signed = `${Buffer.from('{"alg":"RS256"}').toString('base64url')}.${claims}`;
    const token = `${signed}.${createSign('sha256').update(signed).sign(key, 'base64url')}`;
    const kubectl = `kubectl --server https://${lab.address(11)}:6443 --insecure-skip-tls-verify auth whoami`;
    const etcd = `curl -sk --http1.1 --max-time 5 --cert peer.crt --key peer.key https://${lab.address(11)}`;
    return {
      admin: /kubernetes-admin/.test(await sh(14, kubectl)),
      token: /system:serviceaccount:default/.test(await sh(14, `KUBECONFIG=/dev/null ${kubectl} --token ${token}`)),
      etcdClient: /etcdserver/.test(await sh(14, `cd /etc/kubernetes/pki/etcd; ${etcd}:2379/version`)),
      etcdPeer: /peerURLs/.test(await sh(14, `cd /etc/kubernetes/pki/etcd; ${etcd}:2380/members`)),
    };
  }

  /** Runs the command, and returns for how many rounds no master's API could read the witness. */
  async function countOutages(...args: string[]) {
    let [outages, hasEnded] = [0, false];
    const read = (n: number) => scene.lab.kubectl(n, 'get', 'configmap', 'witness', '--request-timeout=8s');
    const watching = (async () => {
      for (; !hasEnded; await sleep(2000))
        await read(11)
          .catch(() => Promise.any([12, 13].map(read)))
          .catch(() => outages++);
    })();
    await scene.operator.succeed(...args).finally(() => (hasEnded = true));
    await watching;
    return outages;
  }

  it('is advised by the forced removal', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [...MASTERS, 14], workers: [21] });
    await lab.kubectl(11, 'create', 'configmap', 'witness');
    await expectWorking(lab, 11, 'before');
    expect(await tryKeys()).toEqual({ admin: true, token: true, etcdClient: true, etcdPeer: true });
    old = await trustedOn(lab, 11);
    teammate = new Operator(lab);
    teammate.write({ masters: MASTERS, workers: [21] });
    await teammate.succeed('status');

    await lab.off(14);
    expect(await operator.succeed('node', 'remove', 'h14', '--force', '--yes')).toContain('muster certs rotate-ca');
  });

  it('replaces every CA and key while the API answers', async () => {
    const { lab, operator } = scene;
    const { items: before } = await get(lab, 11, 'pods');
    expect(await countOutages('certs', 'rotate-ca', '--yes')).toBe(0);
    expect(await trustedOn(lab, 12)).toHaveLength(8);
    await operator.expectExit(3, 'certs', 'rotate-ca', '--finish');
    expect(await countOutages('certs', 'rotate-ca', '--finish', '--yes')).toBe(0);

    const now = await trustedOn(lab, 11);
    expect(now).toHaveLength(4);
    expect(now.filter((each) => old.includes(each))).toEqual([]);
    for (const n of MASTERS) expect(await trustedOn(lab, n)).toEqual(now);
    expect(await trustedOn(lab, 21)).toEqual([now[0]]);
    await expectOnly(lab, 11, now[0]);
    await expectCluster(lab, MASTERS, [21]);
    expect((await get(lab, 11, 'pods')).items.map(({ metadata }) => metadata.uid)).toEqual(
      before.map(({ metadata }) => metadata.uid),
    );
    await expectWorking(lab, 11, 'after');
  });

  it("is followed by a teammate's folder", async () => {
    expect(await teammate.states()).toMatchObject({ h11: 'ready', h12: 'ready', h13: 'ready', h21: 'ready' });
    teammate.leave();
  });

  it('refuses all that the old master holds, and can still wipe it', async () => {
    const { lab, operator } = scene;
    await lab.on(14);
    expect(await tryKeys()).toEqual({ admin: false, token: false, etcdClient: false, etcdPeer: false });
    await operator.succeed('node', 'cleanup', 'h14', '--yes');
    expect(await tracesOn(lab, 14)).toEqual([]);
  });

  it('lets a new master join, and leave', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11, 12, 14], workers: [21] }, '--rejoin', lab.address(14));
    await expectCluster(lab, [14, 11, 12], [21]);
    expect(await tracesOn(lab, 13)).toEqual([]);
    await operator.expectSettled();
  });
});
