import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { eventually, expectCluster, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { expectVip } from '../vip/vip.js';
import { expectPods } from '../workloads/cluster.js';
import { budget, create, deployment, service } from '../workloads/manifests.js';
import { cordoned, countBoots, eventsOn, PATCH } from './boots.js';

const MASTERS = [11, 12, 13];
const WORKERS = [21, 22];
const HOSTS = [...MASTERS, ...WORKERS];

const shell = (script: string) => ['/bin/busybox', 'sh', '-c', script];
const ready = (count: number) => Array(count).fill(expect.stringMatching(/^ready/));

/** Writes through the VIP. Like Kubernetes' own clients it tries again, here twice, and prints how often it had to. */
const API_CLIENT = `
  for part in certificate-authority client-certificate client-key; do
    awk -v key="$part-data:" '$1 == key { print $2 }' "$1" | base64 -d > $part
  done
  until [ -e enough ]; do
    for tries in 1 2 3 outage; do
      [ $tries = outage ] || curl --silent --fail --noproxy '*' --max-time 5 --connect-timeout 2 --output /dev/null \\
        --cacert certificate-authority --cert client-certificate --key client-key --request PATCH \\
        --header 'content-type: application/merge-patch+json' --data '{"metadata":{"annotations":{"seen":"'$((++n))'"}}}' \\
        "https://$2:6443/api/v1/namespaces/default" || { sleep 1; continue; }
      break
    done
    echo $tries
    sleep 0.5
  done`;

describeOnLab('node reboot --all, on three masters and two workers', () => {
  const scene = stage(HOSTS, { name: 'reboot', mirror: true });
  const vip = () => scene.lab.address(100);

  beforeAll(async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: MASTERS, workers: WORKERS, settings: { apiVip: { address: vip() } } });
    await countBoots(lab, HOSTS);
  });

  it('keeps a second master out of maintenance, and up, while one is in it', async () => {
    const { lab, operator } = scene;
    await operator.succeed('node', 'maintenance', 'h13', '--yes');
    for (const verb of ['maintenance', 'reboot', 'remove'])
      expect.soft(await operator.expectExit(3, 'node', verb, 'h12', '--yes')).toMatch(/h13\s+is\s+in\s+maintenance/);
    expect(await cordoned(lab, 11)).toEqual(['h13']);
    await operator.succeed('node', 'maintenance', 'h13', '--end', '--yes');
  });

  it('reboots each host once, through two kills, with no outage of a Service or of the API', async () => {
    const { lab, operator } = scene;
    // httpd ignores SIGTERM as process 1, and so serves while kube-proxy takes it out of the Service.
    const server = {
      command: shell('echo ok > /dev/shm/index.html; exec /bin/busybox httpd -f -p 80 -h /dev/shm'),
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, timeoutSeconds: 10 },
    };
    const web = { container: server, spec: { terminationGracePeriodSeconds: 5 } };
    await create(
      lab,
      deployment('web', web, { replicas: 2 }),
      service('web', 80),
      budget('web', 'web', { minAvailable: 1 }),
    );
    await expectPods(lab, { web: ready(2) });

    // Every host reboots, so the client is a pod too. It never tries again, and its log stays on each host.
    const call = `/bin/busybox timeout 10 /bin/busybox wget -qO- http://${(await get(lab, 11, 'service', 'web')).spec.clusterIP}`;
    for (const n of WORKERS) await lab.sh(n, `until ${call}; do sleep 0.2; done`);
    const container = {
      command: shell(`while /bin/busybox sleep 0.3; do ${call} || echo outage; done >> /host/calls`),
      volumeMounts: [{ name: 'host', mountPath: '/host' }],
    };
    const client = { container, spec: { volumes: [{ name: 'host', hostPath: { path: '/root' } }] } };
    await create(lab, deployment('client', client, { replicas: 2 }), budget('client', 'client', { minAvailable: 1 }));
    await expectPods(lab, { client: ready(2) });

    await expectVip(operator, vip(), MASTERS);
    const writer = lab.run('bash', ['-c', API_CLIENT, '-', `${vip()}.conf`, vip()], {
      cwd: operator.folder,
      reject: false,
    });
    await lab.kubectl(11, 'cordon', 'h13');

    const command = ['node', 'reboot', '--all', '--run', PATCH, '--yes'];
    for (const [name, text] of [
      ['h12', 'waiting for it to boot'],
      ['h21', 'shutting down'],
    ]) {
      const isDue = (event) => event.name === name && event.text === text;
      const killed = await operator.until(command, isDue, (running) => running.kill('SIGKILL'));
      expect(killed.matched, killed.all).toBe(true);
      expect(killed.events[0]).not.toHaveProperty('outage');
    }
    expect((await operator.succeed(...command)).replace(/\s+/g, ' ')).toContain('so it skips h11, h12 and h13');

    await lab.run('touch', [join(operator.folder, 'enough')]);
    const tries = (await writer).stdout.split('\n');
    const logs = await Promise.all(WORKERS.map((n) => lab.sh(n, 'cat /root/calls')));
    const calls = logs.flatMap(({ stdout }) => stdout.split('\n'));
    console.log(
      `${calls.length} calls of the Service; ${tries.length} writes, ${tries.filter((n) => n !== '1').length} repeated`,
    );
    expect.soft(new Set(calls)).toEqual(new Set(['ok']));
    expect.soft(tries).toContain('1');
    expect.soft(tries).not.toContain('outage');

    expect(await eventsOn(lab, HOSTS)).toEqual(Array(5).fill('patch boot'));
    expect(await cordoned(lab, 11)).toEqual(['h13']);
    await expectCluster(lab, MASTERS, WORKERS);
    await eventually(() => operator.json('status')).toMatchObject({ healthy: true });
    expect(await operator.json('plan')).toMatchObject({ steps: [], blocked: [], warnings: [] });
  });
});
