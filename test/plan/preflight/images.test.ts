import { describe, expect, it } from 'vitest';
import { scenarioOf } from '../scenario.js';
import { IMAGES, REGISTRY } from '../software/image-cluster.js';

const bare = { kubeadm: undefined, kubelet: undefined, criSocket: undefined };

/** The codes that keep w1 from joining a cluster that was made from an image. */
function refusalsOf(w1, { member = {}, ignored = [] } = {}) {
  const m1 = { record: { images: ['k8s:v1'] }, facts: { architecture: 'amd64', hasImageShim: true, ...member } };
  const record = { images: IMAGES, registry: REGISTRY };
  const { input, plan } = scenarioOf({ cluster: 'm1', file: 'm1 w1', hosts: { m1, w1 }, record });
  const kubeadm = { ...input.desired.kubeadm, join: { nodeRegistration: { ignorePreflightErrors: ignored } } };
  const { blocked, steps } = plan({ ...input, desired: { ...input.desired, kubeadm }, images: { current: IMAGES } });
  expect(steps.some(({ name }) => name === 'w1')).toBe(blocked.length === 0);
  return blocked.map(({ code }) => code);
}

describe('a host for a cluster from an image', () => {
  it('may not have a containerd, unless an earlier try installed that', () => {
    expect(refusalsOf({ joinFacts: bare })).toEqual([]);
    expect(refusalsOf({ joinFacts: { ...bare, commands: ['containerd'] } })).toEqual(['own-runtime']);
    expect(refusalsOf({ joinFacts: { ...bare, commands: ['containerd'], hasImages: true } })).toEqual([]);
  });

  it('needs the image shim if it is prepared, and the members have one', () => {
    expect(refusalsOf({})).toEqual(['no-image-shim']);
    expect(refusalsOf({ facts: { hasImageShim: true } })).toEqual([]);
    expect(refusalsOf({}, { member: { hasImageShim: false } })).toEqual([]);
  });

  it("has a member's architecture, unless the operator has seen to the registry", () => {
    const arm = { joinFacts: bare, facts: { architecture: 'arm64' } };
    expect(refusalsOf(arm)).toEqual(['other-architecture']);
    expect(refusalsOf(arm, { ignored: ['Architecture'] })).toEqual([]);
    expect(refusalsOf(arm, { member: { architecture: 'arm64' } })).toEqual([]);
  });
});
