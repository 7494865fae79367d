import { describe, expect, it } from 'vitest';
import { matchHosts } from '../../../src/plan/inventory/match-hosts.js';
import { planRenewal } from '../../../src/plan/rollout/certificates.js';
import { assessLoss } from '../../../src/plan/status/if-lost.js';
import { findRegistryDown, registryWarnings } from '../../../src/plan/status/registry.js';
import { addressOf } from '../scenario-hosts.js';
import { holding, IMAGES, planImageCluster, REGISTRY } from './image-cluster.js';

const PUSHED = { 'shop/web:1': 'sha256:w' };

function planOf(scenario) {
  const plan = planImageCluster(scenario);
  expect(plan.isOrdered).toBe(true);
  return plan;
}

describe('an apply', () => {
  it('leaves a registry that serves alone, and records what was pushed to it', () => {
    const { steps, warnings, input } = planOf({ hosts: { m1: holding(PUSHED) } });
    expect({ steps, warnings }).toEqual({ steps: [], warnings: '' });
    expect(input.record.registry.pushed).toEqual(['shop/web:1']);
  });

  it('starts one that is stopped', () => {
    expect(planOf({ hosts: { m1: holding({}, 'stopped') } }).steps).toEqual(['start-registry m1']);
  });

  it('fills one that has lost its images', () => {
    const { steps } = planOf({ hosts: { m1: { registry: { state: 'absent', images: {} } } } });
    expect(steps).toEqual(['upload m1', 'registry m1']);
  });

  it('moves it off a dead host, and names the images that were only there', () => {
    const record = { registry: { ...REGISTRY, pushed: ['shop/web:1'] } };
    const { steps, warnings } = planOf({ hosts: { m1: 'dead' }, record });
    expect(steps).toEqual(['upload m2', 'registry m2', 'point-registry m3', 'point-registry w1']);
    expect(warnings).toContain('These images were only in the registry on m1: shop/web:1.');
  });

  it('moves it although no control plane can start without it', () => {
    const { steps, warnings } = planOf({ hosts: { m1: 'dead', m2: 'etcd-down', m3: 'etcd-down' } });
    expect(steps).toContain('registry m2');
    expect(warnings).toContain('The API is down. This plan only repairs the registry.');
  });

  it.each(['hidden', 'refuses-login'])('leaves it on a host that is only %s', (is) => {
    const { steps } = planOf({ hosts: { m1: is }, file: 'm1 m2 m3 w1 w2' });
    expect(steps).toContain('join w2');
    expect(steps.join()).not.toContain('registry');
  });

  it('moves it off a dead host before a join', () => {
    expect(planOf({ hosts: { m1: 'dead' }, file: 'm1 m2 m3 w1 w2' }).follows('install w2', 'registry m2')).toBe(true);
  });

  it('has moved it, with its images and every host behind it, before its live host is drained', () => {
    const { follows } = planOf({ hosts: { m1: holding(PUSHED) }, file: 'm2 m3 w1' });
    for (const step of ['registry m2', 'copy-images m2', 'point-registry m3', 'point-registry w1'])
      expect(follows('drain m1', step), step).toBe(true);
    expect(follows('point-registry w1', 'copy-images m2')).toBe(true);
  });

  it('shows it to a host that missed its move', () => {
    expect(planOf({ hosts: { w1: { resolves: addressOf('m9') } } }).steps).toEqual(['point-registry w1']);
  });

  it('takes the images of a former host that has come back', () => {
    expect(planOf({ hosts: { m3: holding(PUSHED) } }).find('copy-images m1')).toMatchObject({
      from: addressOf('m3'),
      replaces: false,
    });
  });

  it('fills it before a new patch or application runs', () => {
    const { follows } = planOf({ images: { current: { ...IMAGES, patches: ['patch:v1'], applications: ['app:v1'] } } });
    expect(follows('image-commands w1', 'registry m1')).toBe(true);
    expect(follows('application m1', 'image-commands w1')).toBe(true);
  });
});

describe('a standby', () => {
  const named = 'm1 w1';

  it('is set up on a host that gets the role, and is given what was pushed', () => {
    const { steps, find } = planOf({ named, hosts: { m1: holding(PUSHED) } });
    expect(steps).toEqual(['upload w1', 'registry w1', 'copy-images w1']);
    expect(find('registry w1').standby).toBe(true);
  });

  it('is set up once its host has joined', () => {
    const { follows } = planOf({ named: 'w2', file: 'm1 m2 m3 w1 w2' });
    expect(follows('registry w2', 'join w2')).toBe(true);
  });

  it('follows a tag that was pushed again', () => {
    expect(planOf({ named, hosts: { m1: holding(PUSHED), w1: holding(PUSHED) } }).steps).toEqual([]);
    const { steps } = planOf({ named, hosts: { m1: holding({ 'shop/web:1': 'sha256:new' }), w1: holding(PUSHED) } });
    expect(steps).toEqual(['copy-images w1']);
  });

  it('takes over with no cluster image, and nothing is named as lost', () => {
    const record = { registry: { ...REGISTRY, pushed: ['shop/web:1'] } };
    const { steps, warnings } = planOf({ named, hosts: { m1: 'dead', w1: holding(PUSHED) }, record });
    expect(steps).toEqual(['start-registry w1', 'point-registry m2', 'point-registry m3']);
    expect(warnings).not.toContain('shop/web');
  });

  it('is filled first if it has missed new images', () => {
    const record = { registry: { ...REGISTRY, latest: ['kube-apiserver:v2'] } };
    expect(planOf({ named, hosts: { m1: 'dead', w1: holding() }, record }).steps).toContain('registry w1');
  });

  it('is not added to a cluster that release 0.1.0 made with that role on two hosts', () => {
    const { desired: applied } = planOf({ named }).input;
    const { steps, warnings } = planOf({ named, record: { applied, registry: { ...REGISTRY, supplied: undefined } } });
    expect(steps).toEqual([]);
    expect(warnings).toContain('w1 has the role registry, and no standby');
  });
});

describe('with its host dead', () => {
  it('a recovery waits for the registry, and goes on to its own check if that fails', () => {
    const { find, follows } = planOf({ cluster: 'm1 m2 w1', hosts: { m1: 'dead' }, command: 'recover m2 m1' });
    expect(find('etcd-recover m2').despite).toEqual([find('registry m2').id]);
    expect(follows('point-registry w1', 'registry m2')).toBe(true);
  });

  it('a restore has it on the seed before the trial', () => {
    const { steps, follows } = planOf({ hosts: { m1: 'dead' }, command: 'restore' });
    expect(follows('restore-upload m2', 'registry m2')).toBe(true);
    expect(follows('restart-kubelet w1', 'point-registry w1')).toBe(true);
    expect(steps.filter((step) => step.startsWith('registry'))).toEqual(['registry m2']);
  });

  it('a renewal has each master pointed at the new one', () => {
    const { follows } = planOf({ hosts: { m1: 'dead' }, planner: planRenewal });
    expect(follows('renew-certificates m2', 'registry m2')).toBe(true);
    expect(follows('renew-certificates m3', 'point-registry m3')).toBe(true);
  });

  it('status says so', () => {
    const { input } = planOf({ hosts: { m1: 'dead' } });
    expect(findRegistryDown(matchHosts(input).entries, input)).toMatchObject([{ code: 'registry-down' }]);
  });
});

it('a restore saves the images of a master that it wipes', () => {
  const registry = { ...REGISTRY, address: addressOf('m2'), target: addressOf('m2') };
  const hosts = { m1: { registry: { state: 'absent', images: {} } }, m2: holding(PUSHED) };
  expect(planOf({ hosts, record: { registry }, command: 'restore' }).follows('ssh-cleanup m2', 'copy-images m1')).toBe(
    true,
  );
});

it('a reset moves nothing', () => {
  expect(planOf({ command: 'reset' }).steps.join()).not.toMatch(/registry|copy/);
});

it('status and a question about a loss name the images that only one host has', () => {
  const { input } = planOf({ hosts: { m1: holding({ ...PUSHED, 'kept:1': 'k' }), w1: holding({ 'kept:1': 'k' }) } });
  expect(registryWarnings(matchHosts(input).entries, input)).toEqual([
    'These images are only in the registry on m1: shop/web:1. To keep a copy, give another host the role registry.',
  ]);
  expect(assessLoss(input, input.observed.api, [addressOf('m1')]).registry).toEqual({
    stops: true,
    lostImages: ['shop/web:1'],
  });
});

describe('an upgrade', () => {
  const next = { reference: 'k8s:v2', version: 'v1.35.0' };
  const upgrade = { images: { current: IMAGES, next }, listed: ['k8s:v2'] };

  it('has every host pull from the filled registry before any is changed', () => {
    const { follows, find } = planOf({ ...upgrade, named: 'w1', hosts: { w1: holding() } });
    for (const name of ['m1', 'm3', 'w1']) {
      expect(follows(`pull-images ${name}`, 'registry m1')).toBe(true);
      expect(follows('upgrade-control-plane m1', `pull-images ${name}`)).toBe(true);
    }
    expect(find('registry w1')).toMatchObject({ standby: true, images: ['k8s:v2'] });
  });

  it('follows the start of the registry in the same run', () => {
    const { follows } = planOf({ ...upgrade, hosts: { m1: holding({}, 'stopped') } });
    expect(follows('pull-images w1', 'start-registry m1')).toBe(true);
  });

  it("gives a new registry the old version's containers too, while a master runs them", () => {
    const images = { ...IMAGES, rootfs: next, superseded: ['k8s:v1'] };
    const hosts = { m1: 'dead', m2: { version: next.version } };
    const { find } = planOf({ hosts, images: { current: images }, record: { images }, listed: ['k8s:v2'] });
    expect(find('registry m2')).toMatchObject({ images: ['k8s:v2'], older: 'k8s:v1' });
  });
});
