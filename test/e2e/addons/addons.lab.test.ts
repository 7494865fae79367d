import { afterAll, beforeAll, expect, it } from 'vitest';
import { callService, differences, Lab, podNetworkManifest } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';
import { describeOnLab } from '../support/describe-on-lab.js';

const GREETING = 'not-for-any-log';

describeOnLab('add-ons', () => {
  let lab: Lab;
  let operator: Operator;
  let found;
  const cluster = (...addons) => ({
    masters: [11],
    workers: [21],
    settings: { ...lab.mirror.settings(), addons: [{ name: 'lab-network', manifest: podNetworkManifest }, ...addons] },
  });
  const greeter = (source) => ({ name: 'greeter', namespace: 'greetings', values: { greeting: GREETING }, ...source });
  const get = (...args) => lab.kubectl(11, 'get', ...args);

  async function reply() {
    const wget = '/bin/busybox wget -qO- 127.0.0.1';
    return (await lab.sh(11, `kubectl -n greetings exec deployment/greeter -- ${wget}`)).stdout;
  }

  beforeAll(async () => {
    lab = await Lab.start({ hosts: 'stock' });
    operator = new Operator(lab);
    await lab.on(11, 21);
    found = await lab.snapshot(11);
  });
  afterAll(async () => {
    await lab?.down();
    operator?.leave();
  });

  it('take stock hosts to a working network and a running chart in one apply', async () => {
    const chart = greeter({ repo: lab.mirror.chartRepository, chart: 'greeter', version: '1.0.0' });
    const output = await operator.apply(cluster(chart), '--verbose');

    expect(await get('nodes', '-o', 'jsonpath={..conditions[?(@.type=="Ready")].status}')).toBe('True True');
    expect(await get('-n', 'kube-system', 'deployment/coredns', '-o', 'jsonpath={.status.readyReplicas}')).toBe('2');
    expect(await reply()).toBe(`${GREETING} from 1.0.0`);
    expect(await callService(lab, { master: 11, from: 21, to: 11 })).toBe('hello from h11');
    expect(output).not.toContain('Nodes stay NotReady');
    expect(output).not.toContain(GREETING);
  });

  it('are shared without their values, and plan nothing more with no download', async () => {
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

  it('upgrade a chart', async () => {
    await operator.apply(cluster(greeter({ chart: lab.mirror.chartPath('2.0.0') })));
    expect(await reply()).toBe(`${GREETING} from 2.0.0`);
  });

  it('remove a chart that has left the file, with the namespace that was made for it', async () => {
    await operator.apply(cluster());
    expect(await get('namespaces', '-o', 'name')).not.toContain('greetings');
    expect(await get('deployments,secrets', '-A', '-o', 'name')).not.toContain('greeter');
  });

  it('are forgotten by a reset, which takes Helm away too', async () => {
    await operator.succeed('reset', '--yes');
    expect(differences(found, await lab.snapshot(11))).toEqual([]);
    const { steps } = await operator.json('plan', '--offline');
    expect(steps.filter(({ kind }) => kind === 'install-addon')).toMatchObject([
      { detail: expect.stringMatching(/^install/) },
    ]);
  });
});
