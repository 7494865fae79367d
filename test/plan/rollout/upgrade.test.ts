import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { planApply } from '../../../src/plan/apply.js';
import type { PlanInput } from '../../../src/plan/plan-input.js';
import { renderPlan } from '../../../src/ui/plan.js';
import { PLAIN } from '../../../src/ui/terminal.js';
import { readScenario } from '../scenario.js';

const plans = join(import.meta.dirname, 'plans');
const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];

/** Plans for `target` in a scenario's cluster. `servers` and `kubelets` name the hosts that are not at the old version. */
function planUpgrade(
  target: string,
  { scenario = 'healthy', from = OLD, servers = {}, kubelets = {}, etcd = '3.5.26', cordoned = '', upgrade = {} } = {},
) {
  const { desired, observed, ...rest } = readScenario(join(plans, `${scenario}.yaml`)).input as PlanInput;
  const withServer = (probe) => {
    const name = probe.facts?.hostname;
    const apiServer = { version: servers[name] ?? from };
    return name?.startsWith('m') ? { ...probe, facts: { ...probe.facts, apiServer } } : probe;
  };
  const nodes = observed.api.nodes.map((node) => ({
    ...node,
    kubeletVersion: kubelets[node.name] ?? from,
    cordoned: node.name === cordoned,
  }));
  return planApply({
    ...rest,
    desired: {
      ...desired,
      kubernetesVersion: target,
      settings: { ...desired.settings, upgrade: { maxUnavailable: 2, installCommand: './install', ...upgrade } },
    },
    observed: {
      ...observed,
      hosts: new Map([...observed.hosts].map(([address, probe]) => [address, withServer(probe)])),
      api: { ...observed.api, nodes },
      etcd: { ...observed.etcd, members: observed.etcd.members.map((member) => ({ ...member, version: etcd })) },
    },
  });
}

describe('the printed plan', () => {
  it.each([
    ['whole', { cordoned: 'w2' }],
    ['resumed', { servers: { m1: NEW } }],
    [
      'last-worker',
      { servers: { m1: NEW, m2: NEW, m3: NEW }, kubelets: { m1: NEW, m2: NEW, m3: NEW, w1: NEW, w2: NEW } },
    ],
    ['dead-master', { scenario: 'dead-master' }],
  ])('%s', async (name, cluster) => {
    const text = `${renderPlan(planUpgrade(NEW, cluster), PLAIN, 110)}\n`;
    await expect(text).toMatchFileSnapshot(join(plans, `${name}.plan.txt`));
  });
});

describe('the checks', () => {
  it.each([
    ['downgrade', 'v1.33.1', {}],
    ['downgrade', OLD, { servers: { m1: NEW } }],
    ['skipped-minor', 'v1.35.0', {}],
    ['skipped-minor', 'v1.35.0', { servers: { m1: NEW, m2: NEW } }],
    ['version-skew', NEW, { kubelets: { w1: 'v1.30.3' } }],
    ['etcd-too-old', NEW, { etcd: '3.5.25' }],
    ['etcd-too-old', 'v1.37.0', { from: 'v1.36.4', etcd: '3.6.10' }],
    ['no-install-command', NEW, { upgrade: { installCommand: '' } }],
  ])('refuse with %s: %s from %j', (code, target, cluster) => {
    expect(planUpgrade(target, cluster)).toMatchObject({ steps: [], blocked: [{ code }] });
  });

  it.each([
    [NEW, { kubelets: { w1: 'v1.31.0' } }],
    [NEW, { etcd: '3.5.21', upgrade: { allowOldEtcd: true } }],
    ['v1.37.0', { from: 'v1.36.4', etcd: '3.6.11' }],
    ['v1.33.10', { etcd: '3.5.16' }],
  ])('allow %s from %j', (target, cluster) => {
    const { steps, blocked } = planUpgrade(target, cluster);
    expect(blocked).toEqual([]);
    expect(steps.filter(({ kind }) => kind === 'upgrade-kubelet')).toHaveLength(6);
  });

  it('find nothing to do at the same version', () => {
    expect(planUpgrade(OLD)).toMatchObject({ steps: [], blocked: [] });
  });
});

it("states the outage of a resumed upgrade in which only the single master's kubelet is left", () => {
  const plan = planUpgrade(NEW, { scenario: 'one-master', servers: { m1: NEW }, kubelets: { w1: NEW } });
  expect(plan.steps.map(({ kind }) => kind).filter((kind) => kind.startsWith('upgrade'))).toEqual(['upgrade-kubelet']);
  expect(plan.outage).toBeTruthy();
  expect(renderPlan(plan, PLAIN, Infinity)).toMatch(/^! .*API/m);
});
