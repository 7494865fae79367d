import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Role } from '../../src/model/desired.js';
import type { Observed } from '../../src/model/observed.js';
import type { ClusterRecord } from '../../src/model/record.js';
import { planApply } from '../../src/plan/apply.js';
import { buildOfflineInput, buildPlanInput } from '../../src/plan/build-input.js';
import { planCaRotation } from '../../src/plan/ca-rotation/plan.js';
import { planRecovery } from '../../src/plan/etcd/recover.js';
import { findUnmanaged, planMemberRemoval } from '../../src/plan/etcd/remove-member.js';
import { planRestore } from '../../src/plan/etcd/restore.js';
import { planFailover } from '../../src/plan/failover/failover.js';
import { planMembership } from '../../src/plan/membership/plan.js';
import type { PlanInput } from '../../src/plan/plan-input.js';
import { planAbort } from '../../src/plan/repair/abort.js';
import { planCleanup } from '../../src/plan/repair/cleanup.js';
import { planForgetting } from '../../src/plan/repair/forget.js';
import { planReset } from '../../src/plan/repair/reset.js';
import { planMaintenance, planMaintenanceEnd } from '../../src/plan/upkeep/maintenance.js';
import { chooseReboots } from '../../src/plan/upkeep/reboot-choice.js';
import { planReboot } from '../../src/plan/upkeep/reboot.js';
import { desiredCluster } from './desired.js';
import { addressOf, CA, type Host, liveOf, newAddressOf, recordOf, roleOf, words } from './scenario-hosts.js';

/**
 * A scenario file. A host is a name whose letter is its role: m1 is a master, w1 a worker and s1 a spare.
 *
 *     cluster: m1 m2 m3 w1      the hosts on record; without it, nothing has been created
 *     file: m1 m2 w1:master     the Clusterfile, by default the same hosts
 *     hosts: { m3: dead }       all that is not well: words of CONDITIONS, or { is, record, facts, joinFacts }
 *     request: { force: m3 }    the flags
 *     command: recover m1 m2    one of PLANNERS and its hosts, by default apply
 *     status: true              print the status too
 *
 *     nodes: { m1: { ready: false } }     what else a Node says
 *     apiServers: m2 m3         the masters whose API server is ready, where that is asked
 *     documents: { was, is }    the kubeadm documents that the cluster has, and those of the Clusterfile
 *     reboot: { ifRequired }    the flags of `node reboot`, as in RebootOrder
 *     boots: { w1: { id } }     what else a host says of its boot
 *     groups: { w1: { labels } }  what else a host's group in the Clusterfile has
 *     newEndpoint: null         the Clusterfile's, where that is no longer the cluster's `endpoint`
 *     record: { restore }       further fields of the record
 *
 * `version`, `endpoint`, `password`, `settings` (its new keys under `more`), `bundle`, `workloads`, `fences`, `strays`, `caHistory` and `offline` say the rest.
 */
export function readScenario(path: string) {
  return scenarioOf(parse(readFileSync(path, 'utf8')));
}

export function scenarioOf(scenario) {
  const { version = 'v1.34.3', endpoint, password = 'recorded', settings } = scenario;
  const fileEndpoint = 'newEndpoint' in scenario ? (scenario.newEndpoint ?? undefined) : endpoint;
  const members = words(scenario.cluster);
  const listed = words(scenario.file ?? scenario.cluster).map((word) => word.split(':'));
  const hosts = [...new Set([...members, ...listed.map(([name]) => name)])].map((name): Host => {
    const said = scenario.hosts?.[name] ?? {};
    const { is, ...more } = typeof said === 'string' ? { is: said } : said;
    return { name, isMember: members.includes(name), is: words(is), ...more };
  });

  const listings = listed.map(([name, role]) => ({
    address: /moved|cloned/.test(hosts.find((host) => host.name === name).is.join())
      ? newAddressOf(name)
      : addressOf(name),
    role: (role ?? roleOf(name)) as Role,
    password,
    group: scenario.groups?.[name],
  }));
  const blank = { cluster: {}, kubelet: {}, kubeProxy: {} };
  const documents = scenario.documents && { userKubeadm: { init: {}, join: {}, ...blank, ...scenario.documents.is } };
  const desired = desiredCluster(listings, { ...settings, ...documents, controlPlaneEndpoint: fileEndpoint });
  const record: ClusterRecord = {
    name: 'prod',
    lineage: 'ours',
    serial: 1,
    documents: documents && { ...blank, ...scenario.documents.was },
    applied: 'newEndpoint' in scenario ? { ...desired, controlPlaneEndpoint: endpoint } : undefined,
    ...scenario.record,
    identity:
      members.length > 0
        ? { ca: CA, caHistory: scenario.caHistory, version, endpoint, apiPort: 6443, externalEtcd: false }
        : undefined,
    hosts: new Map(
      hosts.filter(({ isMember }) => isMember).map((host) => [addressOf(host.name), recordOf(host, hosts, endpoint)]),
    ),
  };
  const flags = Object.fromEntries(
    Object.entries(scenario.request ?? {}).map(([flag, value]) => [flag, value === true || addressesOf(value)]),
  );
  const request = { kind: flags.hosts ? 'hosts' : 'clusterfile', ...flags };
  const known = { desired, record, request };
  const input = scenario.offline
    ? buildOfflineInput(known, 0)
    : buildPlanInput({
        ...known,
        bundle: scenario.bundle,
        observed: amended(liveOf(hosts, record, { ...scenario, version }), scenario),
      });
  const [command, ...args] = words(scenario.command ?? 'apply');
  return {
    input,
    plan: (given: PlanInput) => ({ ...PLANNERS, ...upkeepPlanners(scenario) })[command](given, ...args.map(addressOf)),
    showsStatus: scenario.status === true,
  };
}

function amended(observed: Observed, { nodes = {}, apiServers }): Observed {
  const api = observed.api && {
    ...observed.api,
    nodes: observed.api.nodes.map((node) => ({ ...node, ...nodes[node.name] })),
  };
  return { ...observed, api, readyApiServers: apiServers && addressesOf(apiServers) };
}

/** Taken when the cluster had one more worker, w9, and before any kubeadm document was set. */
const backupOf = ({ record }: PlanInput) => ({
  cluster: record.name,
  ca: CA,
  version: record.identity.version,
  takenAt: '2029-12-31T03:00:00.000Z',
  nodes: [...[...record.hosts.values()].map(({ name }) => name), 'w9'],
  documents: { cluster: {}, kubelet: {}, kubeProxy: {} },
  files: {},
});

const addressesOf = (names) => words(names).map(addressOf);

function upkeepPlanners({ reboot, boots = {} }) {
  const inPlace = (input, hosts) => ({ ...input, request: { kind: 'in-place', hosts } });
  const withBoots = ({ observed, ...input }) => {
    const seen = [...observed.hosts].filter(([, { facts }]) => facts);
    const usual = { id: 'first', isEnding: false, isRebootRequired: true };
    const all = new Map(seen.map(([address, { facts }]) => [address, { ...usual, ...boots[facts.hostname] }]));
    return { ...input, observed: { ...observed, boots: all } };
  };
  return {
    maintenance: (input, ...hosts) => planMaintenance(inPlace(input, hosts), hosts),
    'end-maintenance': (input, ...hosts) => planMaintenanceEnd(inPlace(input, hosts), hosts),
    reboot: (input, ...hosts) =>
      planReboot(inPlace(withBoots(input), hosts), {
        choice: chooseReboots(input.record, hosts),
        bootTimeoutMs: 900_000,
        ...reboot,
      }),
  };
}

const rotateCa = (request) => (input: PlanInput) =>
  planCaRotation(input, request, {
    staleWorkloads: input.record.caRotation?.publishedAt ? [] : ['kube-system/kube-proxy'],
    stalePods: ['shop/operator-0'],
    tokenSecrets: ['ci/deployer-token'],
  });

const PLANNERS = {
  apply: (input) => (input.request.kind === 'hosts' ? planMembership : planApply)(input),
  'rotate-ca': rotateCa('begin'),
  'finish-rotation': rotateCa('finish'),
  'undo-rotation': rotateCa('undo'),
  abort: planAbort,
  reset: planReset,
  cleanup: planCleanup,
  forget: (input, host) => planForgetting(input, host, true),
  recover: (input, from, ...dead) => planRecovery(input, from, dead),
  restore: (input) => planRestore(input, backupOf(input), { backup: 'hash', token: 'token' }),
  'remove-member': (input, host) => planMemberRemoval(input, [findUnmanaged(input, host).member]),
  failover: (input, host) => planFailover(input, input.record.hosts.get(host), true).plan,
};
