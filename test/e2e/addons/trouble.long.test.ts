import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';
import { DEFAULT_HELM_VERSION, renderChart } from '../../../src/addon/chart.js';
import { greeterChart } from '../../../tools/lab/addons/addons.js';
import { busyboxImage, Lab } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const object = (kind, name, fields = {}, apiVersion = 'v1') => ({ apiVersion, kind, metadata: { name }, ...fields });
const map = (name, value = 'one') => object('ConfigMap', name, { data: { value } });
const widget = object('Widget', 'first', {}, 'lab.invalid/v1');
const widgets = object(
  'CustomResourceDefinition',
  'widgets.lab.invalid',
  {
    spec: {
      group: 'lab.invalid',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  },
  'apiextensions.k8s.io/v1',
);
const yamlOf = (...objects) => objects.map((each) => stringify(each)).join('---\n');

describeOnLab('add-ons on a prepared host', () => {
  let lab: Lab;
  let operator: Operator;
  const shop = { name: 'shop', manifest: './shop.yaml', namespace: 'shop' };
  const kubectl = (line: string) => lab.kubectl(11, ...line.split(' '));
  const writeShop = (...objects) => writeFileSync(join(operator.folder, 'shop.yaml'), yamlOf(...objects));
  const write = (...addons) =>
    operator.write({ masters: [11], settings: { install: lab.mirror.settings().install, addons } });
  const apply = async (code = 0) => (await operator.expectExit(code, 'apply', '--yes')).replace(/\s+/g, ' ');

  beforeAll(async () => {
    lab = await Lab.start({ mirror: true });
    operator = new Operator(lab);
    await lab.on(11);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('creates CRDs and Namespaces before what needs them', async () => {
    writeShop(widget, map('kept'), map('dropped'), widgets, object('Namespace', 'shop'));
    write(shop);
    await apply();
    expect(await kubectl('get -n shop widgets -o name')).toBe('widget.lab.invalid/first');
  });

  it('makes a saved plan stale when a manifest changes', async () => {
    writeShop(widget, map('kept', 'two'), map('dropped'), widgets);
    await operator.succeed('plan', '--out', 'saved.plan');
    writeShop(widget, map('kept', 'three'), widgets);
    expect(await operator.expectExit(3, 'apply', 'saved.plan', '--yes')).toContain('stale');
  });

  it('prunes what has left a manifest, and puts back what was deleted', async () => {
    expect(await apply()).toContain('deletes ConfigMap shop/dropped');
    expect(await kubectl('get -n shop configmaps -l muster/addon -o name')).toBe('configmap/kept');
    await kubectl('delete -n shop configmap kept');
    expect(await apply()).toContain('ConfigMap shop/kept is gone');
    expect(await kubectl('get -n shop configmap kept -o jsonpath={.data.value}')).toBe('three');
  });

  it("refuses somebody else's object, and changes none of the others", async () => {
    await kubectl('create -n shop configmap theirs --from-literal=value=theirs');
    writeShop(widget, map('kept', 'four'), map('theirs'), widgets);
    expect(await apply(3)).toContain('somebody else made it');
    expect(await kubectl('get -n shop configmaps kept theirs -o jsonpath={..data.value}')).toBe('three theirs');
  });

  it('hides the value of a Secret that the API server rejects', async () => {
    writeShop(widget, widgets, object('Secret', 'pin', { stringData: { pin: 987654 } }));
    const output = await apply(1);
    expect(output).toContain('refused Secret shop/pin');
    expect(output).not.toContain('987654');
  });

  it("keeps a Namespace and a CRD that have somebody else's objects", async () => {
    await lab.sh(11, 'kubectl create -n shop -f -', { input: yamlOf({ ...widget, metadata: { name: 'theirs' } }) });
    write();
    expect(await apply()).toContain('Namespace shop of the add-on shop is kept');
    expect(await kubectl('get -n shop widgets -o name')).toBe('widget.lab.invalid/theirs');
    expect(await kubectl('get -n shop configmaps -l muster/addon -o name')).toBe('');
  });

  it("installs from a URL, and refuses somebody else's release", async () => {
    const text = yamlOf(map('remote'));
    await lab.mirror.publish('remote.yaml', text);
    const sha256 = createHash('sha256').update(text).digest('hex');
    await kubectl('create secret generic sh.helm.release.v1.taken.v1');
    await kubectl('label secret sh.helm.release.v1.taken.v1 owner=helm name=taken version=1 status=deployed');
    write(
      { name: 'remote', manifest: `${lab.mirror.url}/remote.yaml`, sha256 },
      { name: 'taken', chart: greeterChart },
    );
    expect(await apply(3)).toContain('Somebody else installed the Helm release taken');
    expect(await kubectl('get configmap remote -o jsonpath={.data.value}')).toBe('one');
    expect(await kubectl('get deployments -o name')).toBe('');
  });

  it("ends a wait with the pod's own reason", async () => {
    write({ name: 'greeter', chart: greeterChart, timeout: '25s', values: { image: 'Not An Image' } });
    expect(await apply(1)).toMatch(/pod greeter-\S+ on h11: container greeter: InvalidImageName/);
  });

  it('finishes a release that a killed Helm left pending', async () => {
    const chart = join(operator.folder, 'hooked');
    cpSync(greeterChart, chart, { recursive: true });
    mkdirSync(join(chart, 'ignored'));
    writeFileSync(join(chart, '.helmignore'), 'ignored/\n');
    const container = {
      name: 'gate',
      image: busyboxImage,
      command: ['/bin/busybox', 'sh', '-c', 'until [ -e /host/open ]; do /bin/busybox sleep 1; done'],
      volumeMounts: [{ name: 'host', mountPath: '/host' }],
    };
    const volumes = [{ name: 'host', hostPath: { path: '/srv/gate', type: 'DirectoryOrCreate' } }];
    const hook = {
      ...object('Pod', 'gate', { spec: { nodeName: 'h11', restartPolicy: 'Never', containers: [container], volumes } }),
      metadata: { name: 'gate', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
    };
    writeFileSync(join(chart, 'templates/gate.yaml'), yamlOf(hook));
    write({ name: 'greeter', chart: './hooked', values: { greeting: 'not-for-any-list' } });
    const statuses = () => kubectl('get secrets -l owner=helm,name=greeter -o jsonpath={..labels.status}');

    await operator.until(
      ['apply', '--yes'],
      ({ text }) => text === 'greeter: helm upgrade',
      async (running) => {
        await vi.waitFor(() => kubectl('get pod gate'), { timeout: 120_000, interval: 1000 });
        running.kill('SIGKILL');
      },
    );
    expect((await lab.sh(11, 'cat /proc/[0-9]*/cmdline 2> /dev/null || true')).stdout).not.toContain(
      'not-for-any-list',
    );
    await lab.sh(11, 'systemctl kill --signal KILL muster-job.service; mkdir -p /srv/gate; touch /srv/gate/open');
    expect(await statuses()).toContain('pending-upgrade');

    await apply();
    expect(await statuses()).toBe('superseded failed deployed');
    expect(await kubectl('get deployment greeter -o jsonpath={..env[0].value}')).toBe('not-for-any-list from 1.0.0');
    await operator.expectSettled();
  });

  it('renders a chart with no cluster', async () => {
    const fetch = async ({ url }) => ({ path: lab.mirror.pathOf(url.replace('https://', '')), sha256: '', bytes: 0 });
    const source = { from: 'url', url: 'https://charts/greeter-2.0.0.tgz' } as const;
    const addon = { name: 'greeter', kind: 'chart', namespace: 'default', source, values: { replicas: 3 } } as const;
    expect(await renderChart(addon, fetch, { helm: DEFAULT_HELM_VERSION, kubernetes: 'v1.34.3' })).toMatchObject([
      { kind: 'Service' },
      { kind: 'Deployment', spec: { replicas: 3 } },
    ]);
  });
});
