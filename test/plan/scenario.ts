import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Role } from '../../src/model/desired.js';
import type { ClusterRecord } from '../../src/model/record.js';
import { planAbort } from '../../src/plan/abort.js';
import { planApply } from '../../src/plan/apply.js';
import { planCleanup } from '../../src/plan/cleanup.js';
import { planFailover } from '../../src/plan/failover.js';
import { planForgetting } from '../../src/plan/forget.js';
import { buildOfflineInput, buildPlanInput } from '../../src/plan/input.js';
import { planChanges } from '../../src/plan/plan.js';
import { planRecovery } from '../../src/plan/recover.js';
import { planReset } from '../../src/plan/reset.js';
import type { Situation } from '../../src/plan/situation.js';
import { desiredCluster } from './desired.js';
import { addressOf, CA, liveOf, recordOf, roleOf, words, type Host } from './scenario-hosts.js';

/**
 * A scenario file. A host is a name whose letter is its role: m1 is a master, w1 a worker and s1 a spare.
 *
 *     cluster: m1 m2 m3 w1      the hosts on record; without it, nothing has been created
 *     file: m1 m2 w1:master     the Clusterfile, by default the same hosts
 *     hosts: { m3: dead }       all that is not well: words of CONDITIONS, or { is, record, facts, fitness }
 *     request: { force: m3 }    the flags
 *     command: recover m1 m2    one of PLANNERS and its hosts, by default apply
 *     status: true              print the status too
 *
 * `version`, `endpoint`, `password`, `settings`, `workloads`, `fences`, `strays` and `offline` say the rest.
 */
export function readScenario(path: string) {
  const scenario = parse(readFileSync(path, 'utf8'));
  const { version = 'v1.34.3', endpoint, password = 'recorded', settings } = scenario;
  const members = words(scenario.cluster);
  const listed = words(scenario.file ?? scenario.cluster).map((word) => word.split(':'));
  const hosts = [...new Set([...members, ...listed.map(([name]) => name)])].map((name): Host => {
    const said = scenario.hosts?.[name] ?? {};
    const { is, ...more } = typeof said === 'string' ? { is: said } : said;
    return { name, isMember: members.includes(name), is: words(is), ...more };
  });

  const listings = listed.map(([name, role]) => ({
    address: addressOf(name),
    role: (role ?? roleOf(name)) as Role,
    password,
  }));
  const desired = desiredCluster(listings, { ...settings, controlPlaneEndpoint: endpoint });
  const record: ClusterRecord = {
    name: 'prod',
    lineage: 'ours',
    serial: 1,
    identity: members.length > 0 ? { ca: CA, version, endpoint, apiPort: 6443, externalEtcd: false } : undefined,
    hosts: new Map(
      hosts.filter(({ isMember }) => isMember).map((host) => [addressOf(host.name), recordOf(host, hosts, endpoint)]),
    ),
  };
  const request = Object.fromEntries(
    Object.entries(scenario.request ?? {}).map(([flag, value]) => [flag, value === true || addressesOf(value)]),
  );
  const known = { desired, record, request };
  const situation = scenario.offline
    ? buildOfflineInput(known, 0)
    : buildPlanInput({ ...known, live: liveOf(hosts, record, { ...scenario, version }) });
  const [command, ...args] = words(scenario.command ?? 'apply');
  return {
    situation,
    plan: (given: Situation) => PLANNERS[command](given, ...args.map(addressOf)),
    showsStatus: scenario.status === true,
  };
}

const addressesOf = (names) => words(names).map(addressOf);

const PLANNERS = {
  apply: (situation) => (situation.request.only ? planChanges : planApply)(situation),
  abort: planAbort,
  reset: planReset,
  cleanup: planCleanup,
  forget: (situation, host) => planForgetting(situation, host, true),
  recover: (situation, from, ...dead) => planRecovery(situation, from, dead),
  failover: (situation, host) => planFailover(situation, situation.record.hosts.get(host), true).plan,
};
