import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseHolder } from '../../src/model/lock-holder.js';
import { DEFAULT_SETTINGS } from '../../src/model/settings.js';
import { readBackup, writeBackup } from '../../src/state/backup.js';
import { Cipher } from '../../src/state/cipher.js';
import { decodeClusterCopy, encodeClusterCopy } from '../../src/state/cluster-copy-format.js';
import { LineLog } from '../../src/state/files.js';
import { ClusterFolder } from '../../src/state/folder.js';
import { readSavedPlan, writeSavedPlan } from '../../src/state/saved-plan.js';
import { emptyRecord } from '../../src/state/store.js';
import { clusterOf, MASTER, withSpec } from '../clusterfile/samples.js';
import { host, openStore, readRecord, scratch } from './fixtures.js';

const applied = clusterOf(withSpec('hosts:', MASTER));
const header = { who: 'ann@laptop', command: 'apply' };
const folderIn = (path: string) => new ClusterFolder({ path }, 'prod');

async function homeWith(change, { killed = false } = {}) {
  const home = scratch();
  const store = await openStore(home);
  await store.change(change);
  if (!killed) await store.close();
  return home;
}

describe('the record', () => {
  it.each([
    [{ put: [host(1), host(2, { phase: 'gone' })] }, 'put[1].phase'],
    [{ put: [host(1, { name: undefined })] }, 'put[0].name'],
    [{ put: [host(1, { logins: [{ password: ['S3CRET'] }] })] }, 'put[0].logins[0].password'],
    [{ fields: { identity: { ca: 'a', version: 'v1', apiPort: '6443' } } }, 'fields.identity.apiPort'],
    [{ fields: { kubeconfig: { token: 'S3CRET' } } }, 'fields.kubeconfig'],
    [
      { fields: { applied: { ...applied, settings: { failover: { enabled: 'S3CRET' } } } } },
      'fields.applied.settings.failover.enabled',
    ],
  ])('names the file and the field that is wrong, and not its value (%#)', async (change, field) => {
    for (const [killed, file] of [
      [false, 'state.json'],
      [true, 'changes.jsonl'],
    ] as const) {
      const { problem } = await readRecord(await homeWith(change, { killed })).catch((error) => error);
      expect(problem.code).toBe('corrupt-state');
      expect(problem.message).toContain(`${file} is corrupt: ${field} is not valid`);
      expect(problem.message).not.toContain('S3CRET');
    }
  });

  it('fills in the settings that it lacks, at any depth', async () => {
    const home = await homeWith({ fields: { applied: { ...applied, settings: { failover: { enabled: true } } } } });
    expect((await readRecord(home)).applied.settings).toEqual({
      ...DEFAULT_SETTINGS,
      failover: { ...DEFAULT_SETTINGS.failover, enabled: true },
    });
  });

  it('keeps unknown keys through a rewrite', async () => {
    const home = await homeWith({
      put: [host(1, { failure: { since: 'x', later: 1 }, later: 2 })],
      fields: { later: 3 },
    });
    const store = await openStore(home);
    await store.change({ put: [host(2)] });
    await store.close();
    const record = await readRecord(home);
    expect(record).toMatchObject({ later: 3 });
    expect(record.hosts.get('192.0.2.1')).toMatchObject({ failure: { later: 1 }, later: 2 });
  });
});

describe("the cluster's copy", () => {
  const seal = new Cipher(randomBytes(32));
  const read = (more, fields = {}) => {
    const record = { ...emptyRecord('prod'), serial: 1, hosts: new Map([['a', host(1, more)]]), ...fields };
    return decodeClusterCopy(encodeClusterCopy(record, seal), seal, emptyRecord('prod'));
  };

  it.each(['/', '//', '/etc', '/var/./lib/', 'etcd', '', '/var/lib/etcd/../..', '/a\n/b'])(
    'cannot send a wipe to %j',
    (etcdDataDir) => expect(() => read({ etcdDataDir })).toThrow('hosts[0].etcdDataDir is not valid'),
  );

  it.each([
    [{ address: '-oProxyCommand=x' }, {}, 'hosts[0].address'],
    [{ name: '../secrets/x' }, {}, 'hosts[0].name'],
    [{ balancer: ['a\nb'] }, {}, 'hosts[0].balancer[0]'],
    [{ logins: [{ proxyJump: '-x' }] }, {}, 'logins[0][1][0].proxyJump'],
    [{}, { name: '../..' }, 'name'],
    [{}, { recovery: { from: 'a', dead: [], token: '../x' } }, 'recovery.token'],
    [{}, { registry: { address: 'a', domain: 'a b', target: 'a' } }, 'registry.domain'],
  ])('refuses a name that is not one (%#)', (more, fields, field) => {
    expect(() => read(more, fields)).toThrow(`kube-system/muster-state, is corrupt: ${field} is not valid`);
  });

  it('takes IPv6, DNS names, a disk of its own and unknown keys', () => {
    const more = { address: '2001:db8::1', name: 'm1.example.com', etcdDataDir: '/data/', later: 1 };
    const identity = { ca: 'a', version: 'v1.34.0-rc.1', endpoint: '[::1]:6443', apiPort: 6443, externalEtcd: false };
    const copy = read(more, { identity, later: 2 });
    expect(copy).toMatchObject({ identity, later: 2 });
    expect(copy.hosts.get('2001:db8::1')).toMatchObject(more);
  });

  it.each([
    ['null', 'corrupt'],
    ['{"format":1}', 'corrupt'],
    ['{"format":2}', 'newer muster'],
  ])('refuses %s', (json, error) => {
    expect(() => decodeClusterCopy({ record: gzipSync(json).toString('base64') }, seal, emptyRecord('prod'))).toThrow(
      error,
    );
  });
});

describe('a saved plan', () => {
  const reread = async (more) => {
    const path = join(scratch(), 'saved.plan');
    await writeSavedPlan(path, {
      id: 'id',
      clusterfile: { path: '/site/Clusterfile', digest: 'digest' },
      flags: {},
      premises: { lineage: 'lineage', serial: 1, machines: {}, membership: {} },
      plan: { cluster: 'prod', summary: '', steps: [], blocked: [], warnings: [] },
      ...more,
    });
    return readSavedPlan(path);
  };

  it('gives only the flags that shape a plan', async () => {
    const { flags } = await reread({ flags: { rejoin: ['w1'], yes: true, trustState: 'local', passwd: 'x' } });
    expect(flags).toStrictEqual({ rejoin: ['w1'] });
  });

  it('names the field that is wrong', async () => {
    await expect(reread({ flags: { ignoreBudgets: 'no' } })).rejects.toThrow('flags.ignoreBudgets is not valid');
    await expect(reread({ premises: undefined })).rejects.toThrow('saved.plan is not a saved plan: premises');
  });
});

it.each([{ 'pki/ca.key': 'YQ==' }, { '/etc/kubernetes/../../root/x': 'YQ==' }, { '/etc/x': 'S3CRET!' }])(
  'refuses a backup with the files %j',
  async (files) => {
    const path = join(scratch(), 'prod.backup');
    const database = Buffer.alloc(4096);
    const snapshot = Readable.from([database, createHash('sha256').update(database).digest()]);
    const fields = { cluster: 'prod', ca: 'a', version: 'v1.34.3', takenAt: '2030-01-01T00:00:00.000Z', nodes: [] };
    await writeBackup(path, { header: { ...fields, files }, snapshot }, undefined);
    const { problem } = await readBackup(path, undefined).catch((error) => error);
    expect(problem.message).toContain(`files[${JSON.stringify(Object.keys(files)[0])}] is not valid`);
    expect(problem.message).not.toContain('S3CRET');
  },
);

it('reads a journal past lines of the wrong shape', async () => {
  const folder = folderIn(scratch());
  const journal = await folder.beginJournal(header);
  const step = { id: 1, kind: 'join', host: 'a', name: 'a' };
  await journal.write({ ...step, event: 'log', text: 7 });
  await journal.write({ ...step, event: 'log', text: 'joined' });
  await journal.end('done');
  const path = join(folder.path, 'journal', readdirSync(join(folder.path, 'journal'))[0]);
  writeFileSync(path, readFileSync(path, 'utf8').replace('\n', '\nnull\n7\n'));
  expect(await folder.readRuns(1)).toMatchObject([{ outcome: 'done', steps: [{ log: 'joined\n' }] }]);
});

it('takes the lock past a claim of the wrong shape', async () => {
  const folder = folderIn(scratch());
  mkdirSync(join(folder.path, 'lock'), { recursive: true });
  writeFileSync(join(folder.path, 'lock/other.json'), 'null');
  await (await folder.lock(header)).release();
  expect(readdirSync(join(folder.path, 'lock'))).toEqual([]);
});

it.each(['{"who":7,"givesWay":"no"}', '[]', 'null', '{'])('takes the holder %s for one that stays', (text) => {
  expect(parseHolder(text)).toEqual({ folder: '', who: 'somebody', command: '?', since: 'an unknown time' });
});

it('refuses a damaged pin', async () => {
  const folder = folderIn(scratch());
  await folder.writePins(new Map([['a', 'ssh-ed25519 AAAA']]));
  expect(await folder.readPins()).toEqual(new Map([['a', 'ssh-ed25519 AAAA']]));
  writeFileSync(join(folder.path, 'host-keys'), 'a ssh-ed25519 AAAA\nb\n');
  await expect(folder.readPins()).rejects.toThrow('line 2 is not an address and a key');
});

describe('a state folder that cannot be used', () => {
  it('does not pass off an unreadable key as none', async () => {
    const home = scratch();
    expect(await folderIn(home).findCipher()).toBeUndefined();
    mkdirSync(join(home, 'state.key'));
    await expect(folderIn(home).findCipher()).rejects.toThrow('state.key: it is a folder.');
  });

  it.runIf(process.platform === 'linux')('says that the disk is full', async () => {
    const path = join(scratch(), 'changes.jsonl');
    symlinkSync('/dev/full', path);
    const log = new LineLog(path);
    await expect(log.append('line')).rejects.toThrow(`Could not write ${path}: the disk is full.`);
    await expect(log.close()).rejects.toThrow('the disk is full');
  });
});
