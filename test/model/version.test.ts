import { expect, it } from 'vitest';
import { compareVersions } from '../../src/model/version.js';

it('orders versions as semver does', () => {
  const ordered = ['latest', 'v1.9.0', '1.33.10', 'v1.34.0-beta.2', 'v1.34.0-rc.1', 'v1.34.0', 'v1.34.1'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});

it('ignores build metadata, which kubeadm writes with "_" in an image tag', () => {
  expect(compareVersions('v1.34.3+vendor.1', 'v1.34.3_vendor.1')).toBe(0);
});
