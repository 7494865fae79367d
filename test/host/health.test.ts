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
