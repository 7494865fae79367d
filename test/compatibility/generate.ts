// Writes 0.1.0/ with that release's own code. Given a built checkout of it: tsx test/compatibility/generate.ts CHECKOUT
// The files stand for what users have on their disks, so a test that fails on them is never fixed by running this.
import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { FIXTURES, SNAPSHOT, STATE_KEY } from './release.js';

const checkout = resolve(process.argv[2]);
const load = (name: string) => import(join(checkout, 'dist', `${name}.js`));
const { buildProgram } = await load('cli/program');
const { savePlan } = await load('cli/saved-plan');
const { parseClusterfile } = await load('clusterfile/read');
const { sharedDocuments } = await load('plan/configuration');
const { assumeLive } = await load('plan/offline');
const { planApply } = await load('plan/rollout');
const { writeBackup } = await load('state/backup');
const { ClusterFolder } = await load('state/folder');
const { toMirror } = await load('state/mirror');
const { emptyRecord } = await load('state/store');

rmSync(FIXTURES, { recursive: true, force: true });
mkdirSync(FIXTURES);
process.chdir(FIXTURES);
const writeJson = (path: string, value: unknown) => writeFileSync(path, `${JSON.stringify(value, undefined, 2)}\n`);
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
writeJson('.prettierrc', {
  requirePragma: true,
  overrides: [{ files: '*.json', options: { parser: 'json-stringify' } }],
});

const CLUSTERFILE = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: {name: prod}
spec:
  env: [SITE=north]
  ssh: {user: ops, passwd: päss, port: 1}
  hosts:
    - {ips: [127.0.0.11-127.0.0.13], roles: [master]}
    - {ips: [127.0.0.21, 127.0.0.22], roles: [node, amd64], env: [RACK=2]}
    - {ips: [127.0.0.31], roles: [spare]}
---
apiVersion: muster/v1
kind: Settings
drain: {timeout: 10m}
failover: {enabled: true, period: 2m, powerOffCommand: 'true'}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 200
`;
const IMAGES = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: {name: busy}
spec:
  image: [labring/kubernetes:v1.34.3]
  command: [kubectl get nodes]
  ssh: {pk: id_ed25519, pkPasswdEnv: PASSPHRASE, sudoPasswdFile: sudo, proxyJump: jump.example}
  hosts: [{ips: [127.0.0.11], roles: [master]}]
---
apiVersion: apps.sealos.io/v1beta1
kind: Config
metadata: {name: values}
spec: {path: etc/values.yaml, match: 'labring/cilium:v1.16.0', strategy: merge, data: 'a: 1'}
---
apiVersion: muster/v1
kind: Settings
nodeSubnet: 127.0.0.0/8
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controlPlaneEndpoint: api.example:6443
`;
const desiredOf = (text: string) => parseClusterfile(text, '/site/Clusterfile').cluster;
const AT = '2026-01-01T00:00:00.000Z';
const identity = { ca: sha256('ca'), version: 'v1.34.3', apiPort: 6443, externalEtcd: false };
const masters = [11, 12, 13].map((n) => `127.0.0.${n}`);

function host(n: number, more = {}) {
  const address = `127.0.0.${n}`;
  const etcd = { memberId: `387fd5a774f648${n}`, peerUrls: [`https://${address}:2380`], etcdDataDir: '/var/lib/etcd' };
  return {
    address,
    role: n < 20 ? 'master' : 'node',
    phase: 'joined',
    logins: [{ user: 'ops', port: 1, password: 'päss' }],
    hostKey: `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${n}`,
    machineId: sha256(address).slice(0, 32),
    name: `h${n}`,
    nodeAddress: address,
    ca: identity.ca,
    ...(n < 20 ? etcd : { balancer: masters }),
    ...more,
  };
}

/** The second run is never closed, as after a kill, and so leaves its change log. */
async function record(name: string, first: object, ...second: object[]) {
  const folder = new ClusterFolder({ path: 'home', key: STATE_KEY }, name);
  const author = { who: 'ann@laptop', folder: '0123456789abcdef', at: AT };
  const store = await folder.openStore(emptyRecord(name), { ...author, run: 'first', plan: 'an-earlier-plan' });
  await store.change(first);
  await store.close();
  const killed = await folder.openStore(await folder.readRecord(), { ...author, run: 'second' });
  for (const change of second) await killed.change(change);
  rmSync(join(folder.path, 'state.previous.json'));

  const read = await folder.readRecord();
  writeJson(`${name}.record.json`, { ...read, hosts: [...read.hosts.values()] });
  writeJson(`${name}.secret.json`, toMirror(read, await folder.findSeal()));
  return { folder, read };
}

writeFileSync('Clusterfile', CLUSTERFILE);
const applied = desiredOf(CLUSTERFILE);
const fields = { identity, applied, clusterfile: '/site/Clusterfile', documents: sharedDocuments(applied) };
const prod = await record(
  'prod',
  { fields: { ...fields, issued: 'tokens' }, put: [11, 12, 13, 21, 23].map((n) => host(n)) },
  { put: [host(22)], drop: ['127.0.0.23'] },
  { fields: { issued: undefined, kubeconfig: 'apiVersion: v1\nkind: Config\n' } },
);

const rootfs = { reference: 'labring/kubernetes:v1.34.3', version: 'v1.34.3' };
const login = {
  sudoPassword: 'sudo',
  keyPath: '/site/id_ed25519',
  keyData: 'key',
  keyPassphrase: 'phrase',
  proxyJump: 'ann@jump.example:2222',
  references: { password: { from: 'command', source: 'pass show ops' } },
};
const busy = await record(
  'busy',
  {
    fields: {
      identity: {
        ...identity,
        endpoint: 'api.example:6443',
        endpointName: 'api.local',
        networking: { dnsDomain: 'a' },
      },
      applied: { ...desiredOf(IMAGES), commandEnv: { A: 'b' }, vip: '10.103.97.2' },
      images: {
        rootfs,
        patches: ['example/patch:1'],
        applications: ['labring/cilium:v1.16.0'],
        lvscare: { image: 'ghcr.io/labring/lvscare:v5.0.0', vip: '10.103.97.2' },
        superseded: ['labring/kubernetes:v1.33.0'],
      },
      registry: { address: masters[0], domain: 'sealos.hub', target: masters[0] },
      altNames: ['api.example', '*.example'],
      issued: 'certificates',
      withdrawn: [{ address: '127.0.0.22', name: 'h22', editedFile: '/site/Clusterfile' }],
    },
    put: [
      host(11, { upgrading: 'first', images: [rootfs.reference], uninstall: 'uninstall', logins: [login] }),
      host(12, { upgrading: 'further', outdated: ['control-plane', 'kubelet', 'kube-proxy'] }),
      host(13, { phase: 'forcing', grounds: 'off', failure: { since: AT, poweredOff: true } }),
      host(21, { phase: 'joining', standsInFor: '127.0.0.24', address: '::1' }),
      host(22, {
        phase: 'removing',
        removal: {
          ourCordon: true,
          baseline: [{ owner: { kind: 'Deployment', namespace: 'shop', name: 'web' }, available: 2 }],
        },
        fileEdit: { path: '/site/Clusterfile', before: '\uFEFFbefore', digestAfter: sha256('\uFEFFafter') },
      }),
      host(23, { phase: 'wiping', grounds: 'alive' }),
      host(24, { phase: 'tombstone', grounds: 'reinstalled', endpointName: 'api.local' }),
    ],
  },
  { fields: { restore: { backup: sha256('backup'), seed: masters[0], token: 'restore-0a1b2c', phase: 'restored' } } },
  { fields: { recovery: { from: masters[0], dead: masters.slice(1), token: 'recovery-0a1b2c' } } },
);
await busy.folder.writePins(new Map([['jump.example', 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI99']]));

const journal = await prod.folder.beginJournal({ who: 'ann@laptop', command: 'apply --yes' });
const [join22, drain23] = [
  { id: 1, kind: 'join', host: '127.0.0.22', name: 'h22' },
  { id: 2, kind: 'drain', host: '127.0.0.23', name: 'h23' },
];
const problem = { code: 'drain-timeout', message: 'A budget allows no eviction.', next: 'Wait.' };
for (const event of [
  { event: 'step-started', ...join22 },
  { event: 'progress', text: 'waiting for Ready', ...join22 },
  { event: 'log', text: 'This node has joined', ...join22 },
  { event: 'step-finished', outcome: 'done', durationMs: 1200, ...join22 },
  { event: 'warning', text: 'A warning.' },
  { event: 'step-started', ...drain23 },
  { event: 'step-finished', outcome: 'blocked', durationMs: 300, problem, ...drain23 },
])
  await journal.write(event);
await journal.end('blocked');
writeJson('prod.runs.json', await prod.folder.readRuns(1));

for (const [name, mark] of [
  ['shrink', ''],
  ['shrink-bom', '\uFEFF'],
]) {
  const text = mark + CLUSTERFILE.replace(', 127.0.0.22', '');
  writeFileSync(`${name}.yaml`, text);
  const desired = desiredOf(text);
  const survey = { desired, record: prod.read, request: {}, live: assumeLive(desired, prod.read, [], Date.parse(AT)) };
  const options = { allowMassRemoval: true, upToDate: true, deleteLocalData: true, waitForReplacements: false };
  await savePlan({ options, known: { file: `${name}.yaml`, desired } }, survey, planApply(survey), `${name}.plan`);
}

const header = {
  cluster: 'prod',
  ca: identity.ca,
  version: identity.version,
  takenAt: AT,
  nodes: ['h11', 'h21'],
  files: { '/etc/kubernetes/pki/ca.key': btoa('a key'), '/etc/audit/policy.yaml': '' },
};
writeJson('backup-header.json', header);
await writeBackup('plain.backup', { header, snapshot: Readable.from([SNAPSHOT]) }, undefined);
await writeBackup('sealed.backup', { header, snapshot: Readable.from([SNAPSHOT]) }, await prod.folder.findSeal());

/** One line for each command, with its arguments, and one below it for each flag. A `!` marks a mandatory flag. */
function describe(command, path: string[]): string[] {
  if (command.commands.length > 0) return command.commands.flatMap((each) => describe(each, [...path, each.name()]));
  const args = command.registeredArguments.map((each) => `<${each.name()}${each.variadic ? '...' : ''}>`);
  const flags = command.options.map(({ flags, mandatory, argChoices }) => {
    const spelling = argChoices ? flags.replace(/<.*/, `<${argChoices.join('|')}>`) : flags;
    return `  ${spelling}${mandatory ? ' !' : ''}`;
  });
  return [[...path, ...args].join(' '), ...flags];
}
writeFileSync('commands.txt', `${describe(buildProgram(), []).join('\n')}\n`);
process.exit();
