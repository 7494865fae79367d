import { expect, it } from 'vitest';
import { parseHealth } from '../../src/host/health.js';

it.for([
  ['active running enabled 0 1', 'running'],
  ['active running enabled 7 3600', 'running'],
  ['active running enabled 7 1', 'failing'],
  ['activating auto-restart enabled 7 9', 'failing'],
  ['inactive dead enabled 7 1', 'stopped'],
])('reads a kubelet that is "%s" as %s', ([line, state]) => {
  const lines = { 'kubelet-name': ['h11'], service: [`kubelet.service ${line}`] };
  expect(parseHealth((key) => lines[key] ?? []).kubelet.state).toBe(state);
});

it('does not take a running image shim for the runtime', () => {
  const service = ['containerd.service inactive dead enabled 0 9', 'image-cri-shim.service active running enabled 0 9'];
  const lines = { 'kubelet-name': ['h11'], service };
  expect(parseHealth((key) => lines[key] ?? [])).toMatchObject({
    runtime: { unit: 'containerd', state: 'stopped' },
    shim: { state: 'running' },
  });
});
