import { X509Certificate } from 'node:crypto';
import { expect, it } from 'vitest';
import { eventually, get } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { documentsWith } from '../support/documents.js';
import { expectLiveCluster } from '../support/live-cluster.js';
import { stage } from '../support/stage.js';
import { expireCertificates } from './expire.js';
import { configMaps, filesOn, flags, processOf } from './rollouts.js';

describeOnLab('certificates and configuration', () => {
  const scene = stage([11, 21], { name: 'certs' });
  const hosts = { masters: [11], workers: [21] };
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script)).stdout;
  const served = async (port: number) =>
    new X509Certificate(await sh(11, `openssl s_client -connect 198.18.0.11:${port} 2> /dev/null | openssl x509`));
  const changes = {
    ClusterConfiguration: { apiServer: flags({ 'event-ttl': '2h' }) },
    KubeletConfiguration: { maxPods: 77 },
    KubeProxyConfiguration: { iptables: { syncPeriod: '41s' } },
  };
  const write = (more = {}) =>
    scene.operator.write({ ...hosts, documents: documentsWith(scene.lab, { ...changes, ...more }) });
  const snapshot = async () => [await filesOn(scene.lab, [11, 21]), await configMaps(scene.lab, 11)];
  const isValid = ({ validTo }: X509Certificate) => Date.parse(validTo) > Date.now();

  it('checks a new cluster, and exits 3 for what is due', async () => {
    const { operator } = scene;
    await operator.apply(hosts);

    await operator.succeed('certs', 'check');
    const report = await operator.expectExit(3, 'certs', 'check', '--warn', '400d');
    for (const name of ['apiserver.crt', 'admin.conf', 'kubelet-client', 'served by the API server', 'served by etcd'])
      expect(report).toContain(name);
  });

  it('rolls out a change to each document, and adds a name to the served certificate', async () => {
    const { lab, operator } = scene;
    const proxies = async () =>
      (await get(lab, 11, '-n', 'kube-system', 'pods', '-l', 'k8s-app=kube-proxy')).items.map(
        ({ metadata }) => metadata.uid,
      );
    await eventually(proxies).toHaveLength(2);
    const oldProxies = await proxies();
    write();
    expect(await operator.succeed('apply', '--yes')).toContain('apiServer.extraArgs.event-ttl: (not set) → 2h');

    expect(await sh(11, 'pgrep -ax kube-apiserver')).toContain('--event-ttl=2h');
    const capacities = async () => (await get(lab, 11, 'nodes')).items.map(({ status }) => status.capacity.pods);
    await eventually(capacities).toEqual(['77', '77']);
    expect((await get(lab, 11, '-n', 'kube-system', 'configmap', 'kube-proxy')).data['config.conf']).toContain('41s');
    expect((await proxies()).map((uid) => oldProxies.includes(uid))).toEqual([false, false]);

    await operator.succeed('cert', '--alt-names', 'api.example.test,192.0.2.7', '--yes');
    const { subjectAltName } = await served(6443);
    expect(subjectAltName).toContain('DNS:api.example.test');
    expect(subjectAltName).toContain('IP Address:192.0.2.7');
    await operator.expectSettled();
  });

  it('changes nothing for a file that has lost its flag, if it is refused or names a file that is missing', async () => {
    const { lab, operator } = scene;
    const before = await snapshot();
    operator.write({ masters: [21], workers: [11] });
    await operator.expectExit(3, 'apply', '--yes');

    const apiServer = flags({
      'audit-policy-file': '/etc/kubernetes/pki/audit.yaml',
      'token-auth-file': '/etc/hostname',
    });
    write({ ClusterConfiguration: { apiServer } });
    expect((await operator.json('plan')).blocked).toMatchObject([
      { code: 'missing-file', message: expect.stringContaining('/etc/kubernetes/pki/audit.yaml') },
      { code: 'file-not-mounted', message: expect.stringContaining('/etc/hostname') },
    ]);
    await operator.expectExit(3, 'apply', '--yes');
    expect(await snapshot()).toEqual(before);
    expect(await processOf(lab, 11, 'kube-apiserver')).toContain('--event-ttl=2h');
  });

  it.each([
    [
      'kube-controller-manager',
      {
        ClusterConfiguration: {
          ...changes.ClusterConfiguration,
          controllerManager: flags({ 'pod-eviction-timeout': '1m' }),
        },
      },
      /unknown flag: --pod-eviction-timeout/,
    ],
    [
      'kube-apiserver',
      { ClusterConfiguration: { apiServer: flags({ 'event-ttl': 'soon' }) } },
      /invalid argument "soon"/,
    ],
    ['kubelet', { KubeletConfiguration: { maxPods: 77, evictionHard: { 'memory.spare': '1Mi' } } }, /memory\.spare/],
  ])('rolls back a setting that stops %s, and quotes its error', async (part, fatal, error) => {
    const { lab, operator } = scene;
    const [before, worker] = [await snapshot(), await processOf(lab, 21, 'kubelet')];
    write(fatal);
    const report = (await operator.expectExit(1, 'apply', '--yes')).replace(/\s+/g, ' ');

    expect(report.slice(report.indexOf(`The change failed on h11: ${part}`))).toMatch(error);
    expect(await snapshot()).toEqual(before);
    expect(await processOf(lab, 11, part)).not.toBe('');
    expect(await processOf(lab, 21, 'kubelet')).toBe(worker);
    write();
    await operator.expectSettled();
  });

  it('says why a change to the networks cannot be rolled out', async () => {
    const { lab, operator } = scene;
    const networking = { serviceSubnet: '10.200.0.0/16' };
    operator.write({ ...hosts, documents: documentsWith(lab, { ClusterConfiguration: { networking } }) });

    const { steps, blocked } = await operator.json('plan');
    expect(steps).toEqual([]);
    expect(blocked).toMatchObject([{ code: 'fixed-setting', message: expect.stringMatching(/networking.*address/) }]);
  });

  it('renews certificates that have all expired, and keeps the CAs', async () => {
    const { lab, operator } = scene;
    const authorities = () => sh(11, 'sha256sum /etc/kubernetes/pki/{ca,front-proxy-ca,etcd/ca}.{crt,key}');
    const before = await authorities();
    await expireCertificates(lab, [11, 21]);

    expect(await operator.succeed('status')).toMatch(/Certificates are due on h11 and h21.*expired/s);
    expect(await operator.expectExit(3, 'certs', 'check')).toContain('expired');
    await operator.succeed('certs', 'renew', '--yes');

    expect(await authorities()).toBe(before);
    expect([await served(6443), await served(2379)].map(isValid)).toEqual([true, true]);
    expect((await served(6443)).subjectAltName).toContain('DNS:api.example.test');
    await expectLiveCluster(lab, [11], [21]);
    await operator.succeed('certs', 'check');
  });
});
