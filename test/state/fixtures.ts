import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ClusterFolder } from '../../src/state/folder.js';
import { emptyRecord } from '../../src/state/store.js';

export function scratch() {
  const path = mkdtempSync(join(tmpdir(), 'muster-test-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export function host(n: number, more = {}) {
  return {
    address: `192.0.2.${n}`,
    role: 'node',
    phase: 'joined',
    logins: [{ password: `secret-${n}` }],
    hostKey: `ssh-ed25519 key-${n}`,
    machineId: `machine-${n}`,
    name: `w${n}`,
    nodeAddress: `192.0.2.${n}`,
    ...more,
  } as const;
}

let runs = 0;

/** Opens the cluster `prod` for one run, as the holder of its lock would. */
export async function openStore(home: string, key?: string) {
  const folder = new ClusterFolder({ path: home, key }, 'prod');
  const run = { who: 'ann@laptop', folder: 'here', at: '2026-01-01T00:00:00.000Z', run: `run-${++runs}` };
  const store = await folder.openStore((await folder.readRecord()) ?? emptyRecord('prod'), run);
  // A test that stands for a kill leaves its store open.
  onTestFinished(() => store.close());
  return store;
}

export function readRecord(home: string, key?: string) {
  return new ClusterFolder({ path: home, key }, 'prod').readRecord();
}
