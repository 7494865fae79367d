import { expect, it } from 'vitest';
import { IMAGES, planImageCluster, holding, VERSION } from '../software/image-cluster.js';

const next = { reference: 'k8s:v2', version: 'v1.35.0' };
const begun = (record = {}, version = VERSION) => ({
  m1: { ...holding(), version, record: { upgrading: 'first', upgradesFrom: VERSION, ...record } },
});

it('the old file cancels an upgrade that has changed no API server', () => {
  expect(planImageCluster({ hosts: begun() })).toMatchObject({ steps: ['cancel-upgrade m1'], blocked: [] });
});

it('so it does for one that release 0.1.0 began', () => {
  expect(planImageCluster({ hosts: begun({ upgradesFrom: undefined }) }).steps).toEqual(['cancel-upgrade m1']);
});

it('hosts join and leave in the same run, and nothing waits', () => {
  const { follows, steps, blocked } = planImageCluster({ cluster: 'm1 m2 m3 w1', file: 'm1 m2 m3 w2', hosts: begun() });
  expect(follows('join w2', 'cancel-upgrade m1')).toBe(true);
  expect(steps).toContain('ssh-cleanup w1');
  expect(blocked).toEqual([]);
});

it('the new file goes on with it', () => {
  const { steps } = planImageCluster({ hosts: begun(), images: { current: IMAGES, next }, listed: ['k8s:v2'] });
  expect(steps).toContain('upgrade-control-plane m1');
  expect(steps).not.toContain('cancel-upgrade m1');
});

it('the old file is refused once the API server has the new version', () => {
  expect(planImageCluster({ hosts: begun({}, next.version) })).toMatchObject({
    steps: [],
    blocked: [{ code: 'downgrade' }],
  });
});

it('the old image is refused once a master has finished, and a host still leaves', () => {
  const images = { ...IMAGES, rootfs: next, superseded: ['k8s:v1'] };
  const cluster = {
    hosts: { m1: { ...holding(), version: next.version } },
    record: { images },
    images: { current: images },
  };
  expect(planImageCluster(cluster)).toMatchObject({ steps: [], blocked: [{ code: 'downgrade' }] });
  expect(planImageCluster({ ...cluster, file: 'm1 m2 m3' }).steps).toContain('ssh-cleanup w1');
});
