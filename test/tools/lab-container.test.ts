import { expect, it } from 'vitest';
import { type CgroupVersion, containerConfig } from '../../tools/lab/container.js';
import { Site } from '../../tools/lab/site.js';

const initCommand = (cgroups: CgroupVersion) => containerConfig(new Site('a'), 11, '/rootfs', cgroups).process.args;

it('tells systemd to accept cgroup v1 on a machine that has it', () => {
  expect(initCommand(1)).toContain('systemd.unified_cgroup_hierarchy=0');
});

it('gives systemd no arguments on cgroup v2', () => {
  expect(initCommand(2)).toEqual(['/sbin/init']);
});
