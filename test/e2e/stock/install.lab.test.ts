import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { overSlowLink } from '../../../tools/lab/slow-link.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const GREETING = 'not-for-any-log';

describeOnLab('stock hosts', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  let uploadedBytes: number;
  const cluster = (...addons) => ({
    masters: [11],
    workers: [21],
    settings: { ...lab.mirror.settings(), addons: [{ name: 'lab-network', manifest: podNetworkManifest }, ...addons] },
  });
  const greeter = (source) => ({ name: 'greeter', namespace: 'greetings', values: { greeting: GREETING }, ...source });
  const snapshots = () => Promise.all([11, 21].map((n) => lab.snapshot(n)));
  const get = (...args) => lab.kubectl(11, 'get', ...args);

  async function reply() {
    const wget = '/bin/busybox wget -qO- 127.0.0.1';
    return (await lab.sh(11, `kubectl -n greetings exec deployment/greeter -- ${wget}`)).stdout;
  }

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await lab.on(11, 21);
    found = await snapshots();
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('become a cluster with a working network and a running chart in one apply', async () => {
    const chart = greeter({ repo: lab.mirror.chartRepository, chart: 'greeter', version: '1.0.0' });
    const { result: output, bytes } = await overSlowLink(operator, [11, 21], { roundTripMs: 10, megabits: 500 }, () =>
      operator.apply(cluster(chart), '--verbose'),
    );
    uploadedBytes = bytes;

    expect(await get('nodes', '-o', 'jsonpath={..conditions[?(@.type=="Ready")].status}')).toBe('True True');
    expect(await get('-n', 'kube-system', 'deployment/coredns', '-o', 'jsonpath={.status.readyReplicas}')).toBe('2');
    expect(await reply()).toBe(`${GREETING} from 1.0.0`);
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    expect(output).not.toContain('Nodes stay NotReady');
    expect(output).not.toContain(GREETING);
  });

  it("have a worker's images before its kubelet asks for them", async () => {
    const { stdout: asked } = await lab.sh(21, 'journalctl --no-pager --unit containerd | grep PullImage');
    expect(asked).toContain('busybox');
    expect(asked).not.toMatch(/kube-proxy|haproxy/);
  });

  it('share one download of each file', async () => {
    const kubelets = (await lab.mirror.requests()).filter(({ path }) => path.endsWith('/kubelet'));
    expect(kubelets.map(({ from }) => from)).toEqual([lab.address(1)]);
  });

  it('share one upload of them', async () => {
    const requested = (await lab.mirror.requests()).map(({ path }) => path).filter((path) => path.includes('amd64'));
    const files = [...new Set(requested)].filter((path) => !path.includes('helm'));
    const oneCopy = files.reduce((sum, path) => sum + statSync(lab.mirror.pathOf(path)).size, 0);
    // The master also gets Helm.
    expect(uploadedBytes / oneCopy).toBeGreaterThan(1);
    expect(uploadedBytes / oneCopy).toBeLessThan(1.5);
  });

  it("give a teammate an empty plan, with no download and without the chart's values", async () => {
    const teammate = new Operator(lab);
    const requests = await lab.mirror.requests();
    teammate.write(cluster(greeter({ repo: lab.mirror.chartRepository, chart: 'greeter', version: '1.0.0' })));
    await teammate.expectSettled().finally(() => teammate.leave());
    expect(await lab.mirror.requests()).toEqual(requests);

    const read = 'kubectl -n kube-system get secret muster-state -o jsonpath={.data.record} | base64 -d | gunzip';
    const { stdout: copy } = await lab.sh(11, read);
    expect(copy).toContain('greeter');
    expect(copy).not.toContain(GREETING);
    expect((await lab.run('grep', ['-rl', GREETING, operator.home], { reject: false })).stdout).toBe('');
  });

  it('get the upgrade of a chart', async () => {
    await operator.apply(cluster(greeter({ chart: lab.mirror.chartPath('2.0.0') })));
    expect(await reply()).toBe(`${GREETING} from 2.0.0`);
  });

  it('lose a chart that has left the file, with the namespace that was made for it', async () => {
    await operator.apply(cluster());
    expect(await get('namespaces', '-o', 'name')).not.toContain('greetings');
    expect(await get('deployments,secrets', '-A', '-o', 'name')).not.toContain('greeter');
  });

  it('are left as they were found by a removal and by a reset', async () => {
    await operator.succeed('node', 'remove', 'h21', '--yes', '--delete-local-data', '--no-wait-for-replacements');
    expect(await get('nodes', '-o', 'name')).toBe('node/h11');
    await operator.succeed('reset', '--yes');
    expect((await snapshots()).map((now, index) => differences(found[index], now))).toEqual([[], []]);
    const { steps } = await operator.json('plan', '--offline');
    expect(steps.filter(({ kind }) => kind === 'install-addon')).toMatchObject([
      { detail: expect.stringMatching(/^install/) },
    ]);
  });

  it('become the same cluster from a bundle, with no route out and no registry', async () => {
    const roster = cluster(greeter({ repo: lab.mirror.chartRepository, chart: 'greeter', version: '1.0.0' }));
    operator.write(roster);
    await operator.succeed('bundle', '-o', 'site.bundle');
    await lab.mirror.cut();
    rmSync(join(operator.home, '.downloads'), { recursive: true });

    const { mirror, ...install } = roster.settings.install;
    const settings = { install: { ...install, bundle: './site.bundle' }, addons: roster.settings.addons };
    await operator.apply({ ...roster, settings });
    expect(await reply()).toBe(`${GREETING} from 1.0.0`);
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    await operator.expectSettled();
  });
});
