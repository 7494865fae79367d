import { expect, it } from 'vitest';
import { fetchAddons, findImages } from '../../src/bundle/addons.js';

it('finds the images of containers at any depth, and nothing else that is called image', () => {
  const pod = { initContainers: [{ image: 'init:1' }], containers: [{ image: 'main:1' }, { name: 'no-image' }] };
  const objects = [
    { kind: 'CronJob', spec: { jobTemplate: { spec: { template: { spec: pod } } } } },
    { kind: 'ConfigMap', data: { image: 'logo.png' } },
    { kind: 'CustomResourceDefinition', properties: { containers: { items: { image: { type: 'string' } } } } },
  ];
  expect(findImages(objects)).toEqual(['init:1', 'main:1']);
});

it("refuses Calico without its operator's images, before any download", async () => {
  const desired = { settings: { network: { name: 'calico' } }, kubeadm: { cluster: {} } };
  await expect(fetchAddons(desired, { images: ['nginx'], architectures: ['amd64'] })).rejects.toMatchObject({
    problem: { code: 'cannot-bundle', next: expect.stringContaining('--image') },
  });
});
