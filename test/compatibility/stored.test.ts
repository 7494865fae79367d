import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { readClusterfile } from '../../src/clusterfile/read/read.js';
import { assumeObserved } from '../../src/plan/inventory/assume-offline.js';
import { fingerprintOf, whyStale } from '../../src/plan/safety/saved-plan.js';
import { readBackup } from '../../src/state/backup.js';
import { decodeClusterCopy } from '../../src/state/cluster-copy-format.js';
import { ClusterFolder } from '../../src/state/folder.js';
import { readSavedPlan } from '../../src/state/saved-plan.js';
import { emptyRecord } from '../../src/state/store.js';
import { scenarioOf } from '../plan/scenario.js';
import { scratch } from '../state/fixtures.js';
import { FIXTURES, SNAPSHOT, STATE_KEY } from './release.js';

const MUSTER = join(import.meta.dirname, '../../bin/muster.js');
const readJson = (name: string) => JSON.parse(readFileSync(join(FIXTURES, name), 'utf8'));
const withHostList = (record) => ({ ...record, hosts: [...record.hosts.values()] });

function copyOfFixtures() {
  const cwd = scratch();
  cpSync(FIXTURES, cwd, { recursive: true });
  const env = { HOME: cwd, MUSTER_HOME: join(cwd, 'home'), MUSTER_STATE_KEY: STATE_KEY };
  return {
    cwd,
    folder: (name = 'prod') => new ClusterFolder({ path: env.MUSTER_HOME, key: STATE_KEY }, name),
    muster: (...args: string[]) => execa(MUSTER, args, { cwd, env, reject: false }),
  };
}

describe.each(['prod', 'busy'])('the record %s of 0.1.0', (name) => {
  const expected = readJson(`${name}.record.json`);

  it('opens whole with its change log, and is still whole after a run', async () => {
    const folder = copyOfFixtures().folder(name);
    const record = await folder.readRecord();
    expect(withHostList(record)).toMatchObject(expected);

    const store = await folder.openStore(record, { who: 'bob@desk', folder: 'there', at: 'now', run: 'third' });
    await store.change({});
    await store.close();
    const { serial, trail, ...unchanged } = expected;
    expect(withHostList(await folder.readRecord())).toMatchObject({ ...unchanged, serial: serial + 1 });
  });

  it("opens from the cluster's copy, less what stays with its operator", async () => {
    const seal = await copyOfFixtures().folder(name).findCipher();
    const { applied, clusterfile, kubeconfig, hosts, ...fields } = expected;
    const shared = hosts.map(({ fileEdit, uninstall, logins, ...host }) => ({
      ...host,
      logins: logins.map(({ references, ...login }) => login),
    }));
    const copy = decodeClusterCopy(readJson(`${name}.secret.json`), seal, emptyRecord(name));
    expect(withHostList(copy)).toMatchObject({ ...fields, hosts: shared });
  });
});

it('plans nothing for a cluster that 0.1.0 made', async () => {
  const { exitCode, stdout } = await copyOfFixtures().muster('plan', '--offline', '--json', '--detailed-exitcode');
  expect(JSON.parse(stdout)).toMatchObject({ cluster: 'prod', steps: [], blocked: [] });
  expect(exitCode).toBe(0);
});

it('reads the journal and the pins of 0.1.0', async () => {
  const { muster, folder } = copyOfFixtures();
  const { stdout } = await muster('history', '-c', 'prod', '--json');
  expect(JSON.parse(stdout).runs).toMatchObject(readJson('prod.runs.json'));
  expect((await folder('busy').readPins()).get('jump.example')).toBe('ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI99');
});

describe.each(['shrink', 'shrink-bom'])('the saved plan %s of 0.1.0', (name) => {
  it('is as fresh as it was, with its flags', async () => {
    const { cwd, muster, folder } = copyOfFixtures();
    const saved = await readSavedPlan(join(cwd, `${name}.plan`));
    expect(saved).toMatchObject({ flags: readJson(`${name}.plan`).flags, plan: readJson(`${name}.plan`).plan });
    expect(saved.plan.steps.map(({ kind }) => kind)).toContain('ssh-cleanup');

    const { cluster: desired } = await readClusterfile(join(cwd, `${name}.yaml`));
    const record = await folder().readRecord();
    const flags = ['--up-to-date', '--delete-local-data', '--no-wait-for-replacements'];
    const fresh = JSON.parse((await muster('plan', '--offline', '--json', '-f', `${name}.yaml`, ...flags)).stdout);
    const observed = assumeObserved(desired, record, [], Date.now());
    expect(whyStale(saved, { desired, record, request: { kind: 'clusterfile' }, observed }, fresh)).toBeUndefined();
  });

  it('knows its Clusterfile, and no other', async () => {
    const { cwd, muster } = copyOfFixtures();
    const apply = async () => (await muster('apply', `${name}.plan`, '--dry-run')).stderr;
    // No host answers, which is found only after the digest has matched.
    expect(await apply()).toMatch(/stale: (h\d+ has left the cluster|its step .* can no longer run)/);
    appendFileSync(join(cwd, `${name}.yaml`), '# edited\n');
    expect(await apply()).toContain('or a value for it, has changed');
  });
});

it('runs a saved plan of 0.1.0 that creates several masters, and has no step pre-pull', () => {
  const { input, plan } = scenarioOf({ file: 'm1 m2 m3' });
  const fresh = plan(input);
  const steps = fresh.steps.filter(({ kind }) => kind !== 'pre-pull');
  expect(steps).not.toEqual(fresh.steps);
  expect(
    whyStale({ id: '1', premises: fingerprintOf(input), plan: { ...fresh, steps } }, input, fresh),
  ).toBeUndefined();
});

it.each(['plain', 'sealed'])('opens a %s backup of 0.1.0', async (name) => {
  const backup = await readBackup(join(FIXTURES, `${name}.backup`), await copyOfFixtures().folder().findCipher());
  expect(backup.header).toEqual(readJson('backup-header.json'));
  expect(await buffer(backup.snapshot())).toEqual(SNAPSHOT);
});
