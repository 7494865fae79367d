import type { Role } from '../../src/model/desired.js';
import { advises, commandsIn, lineOf } from './advice.js';
import type { Host } from './model/host.js';
import { DEFAULTS, isFatal } from './model/settings.js';
import { needsWipe } from './model/sickness.js';
import type { Simulation } from './play.js';
import { expectedHosts, findProblem } from './promises/11-healthy-means-it-works.js';

const MAX_ROUNDS = 18;
const NO_WAIT = '--no-wait-for-replacements';
/** Once given, these stay on every `apply`. */
const STICKY_FLAGS = ['--allow-mass-removal', '--up-to-date', NO_WAIT];

/** Stops the faults, and then does only what muster advises, until `apply` has nothing to do. */
export async function converge(simulation: Simulation, deadHostsReturn: boolean) {
  const { site, referee, operator } = simulation;
  stopFaults(simulation, deadHostsReturn);
  const goal = new Map(operator.file);
  const followed: string[] = [];

  for (let round = 0; round < MAX_ROUNDS && referee.broken.length === 0; round++) {
    site.rest();
    for (const [address, role] of goal) operator.file.set(address, role);
    await endUpkeep(simulation);
    if (await followStatus(simulation)) continue;
    const exit = await operator.type(withStickyFlags('apply', followed));
    const { plan, stepRefusals } = operator;
    if (!plan || (exit === 'done' && (await followWarnings(simulation)))) continue;
    if (plan.steps.length > 0) {
      // A drain's advice is to start the runtime.
      for (const { host, code } of stepRefusals)
        if (code === 'runtime-down') site.at(host).cure('stopped runtime', 'disabled runtime');
      if (stepRefusals.some(({ code }) => code === 'drain-timeout')) freeBudget(simulation);
      // A step can wait for what the plan refused, as a drain does for a pod on a dead host.
      if (stepRefusals.length > 0 && operator.advice.length > 0) await followRefusal(simulation, goal, followed);
      else if (stepRefusals.some(({ code }) => code === 'no-replacement')) followed.push(`apply ${NO_WAIT}`);
      continue;
    }
    if (exit !== 'done') {
      await followRefusal(simulation, goal, followed);
      continue;
    }
    await operator.type('status');
    if (!operator.status.warnings.some((text) => advises(text, 'certs renew'))) return checkFinalState(simulation);
    await operator.type('certs renew');
  }
  referee.require(7)(false, `the advice goes in circles: ${operator.plan?.blocked[0]?.code}`);
}

/** No eviction is within a budget while the pods of a leaving host cannot run, or while every Node is cordoned. */
function freeBudget({ site, operator }: Simulation) {
  const { cluster } = site;
  for (const host of site.hosts.filter(({ address }) => site.record.hosts.get(address)?.phase === 'removing'))
    host.cure('stopped kubelet', 'disabled kubelet');
  // A restore brings back the budget of its backup.
  loosenBudget(site);
  if (![...cluster.nodes.values()].every(({ cordoned }) => cordoned)) return;
  operator.note('\n# the budget is lifted');
  cluster.deployment.minAvailable = 0;
}

function loosenBudget({ cluster }: Simulation['site']) {
  if (cluster) cluster.deployment.minAvailable = Math.min(cluster.deployment.minAvailable, 1);
}

function withStickyFlags(line: string, followed: readonly string[]) {
  const flags = STICKY_FLAGS.filter((flag) => line.startsWith('apply') && followed.includes(`apply ${flag}`));
  return [line, ...flags.filter((flag) => !line.includes(flag))].join(' ');
}

/** Ends each maintenance, and calls off each reboot, that `status` shows. */
async function endUpkeep({ site, operator }: Simulation) {
  const hosts = [...site.record.hosts.values()].filter(({ phase }) => phase === 'joined');
  if (!hosts.some(({ maintenance, reboot, cordonedFor }) => maintenance || reboot || cordonedFor)) return;
  await operator.type('status');
  const ends = operator.status.hosts
    .filter(({ state }) => state !== 'removing')
    .flatMap(({ next }) => commandsIn(next ?? ''))
    .filter(({ name, args }) => name === 'abort' || args.includes('--end'));
  for (const line of new Set(ends.map(lineOf))) await operator.type(line);
}

/** Types the cures that `status` advises, other than `apply`, until one works. Returns whether one did. */
async function followStatus({ site, operator }: Simulation) {
  const { cluster } = site;
  const sick = site.hosts.filter((host) => host.isOn && needsWipe(host.sickness));
  if (sick.length === 0 && !cluster?.hasAlarm) return false;

  // A rebuild needs a cluster to join. Without one, the operator repairs a master by hand.
  const hasSoundMaster = site.hosts.some((host) => cluster?.isServedBy(host) && !sick.includes(host));
  const master = sick.find(({ isMaster }) => isMaster);
  if (master && !hasSoundMaster) {
    operator.note(`\n# the ${master.sickness} of ${master.name} is repaired by hand`);
    master.cure(master.sickness);
    return true;
  }

  await operator.type('status');
  const cures = operator.status.problems
    .flatMap(({ next }) => commandsIn(next))
    .filter(({ name }) => name === 'node rebuild' || name === 'etcd defrag');
  for (const line of new Set(cures.map(lineOf))) {
    if ((await operator.type(line)) === 'done') return true;
    site.rest();
  }
  return false;
}

/** A warning may advise `watch`, or the forced removal of a host that is off. Returns whether one did. */
async function followWarnings({ site, operator }: Simulation) {
  const command = operator.plan.warnings
    .flatMap(commandsIn)
    .find(({ name, args }) => name === 'watch' || (name === 'node remove' && site.at(args[0])?.isOn === false));
  if (command) await operator.type(lineOf(command));
  return command !== undefined;
}

/** Types the advised command that has been tried least often, and does by hand what muster cannot do. */
async function followRefusal(simulation: Simulation, goal: Map<string, Role>, followed: string[]) {
  const { site, referee, operator } = simulation;
  const [{ blocked }, advised] = [operator.plan, operator.advice];
  // The only master cannot join again, so it gets its Node back from a restart of its kubelet.
  const orphan = blocked.find(({ code, next }) => code === 'orphan' && commandsIn(next).length === 0);
  if (orphan) return site.at(orphan.host).restart(['kubelet']);

  // A master that is down for its certificates is brought back by what `status` advises.
  if (blocked.some(({ code }) => code === 'would-lose-quorum' || code === 'orphan')) {
    await operator.type('status');
    const isExpired = operator.status.problems.some(({ code }) => code === 'certificates-expired');
    if (isExpired && (await operator.type('certs renew')) === 'done') return;
  }

  const timesFollowed = (line: string) => followed.filter((each) => each === line).length;
  const [line] = advised
    .filter((each) => each !== 'reset' || isBeyondRepair(simulation))
    .sort((a, b) => timesFollowed(a) - timesFollowed(b));
  if (!line) return referee.require(7)(false, `no way out of ${blocked[0]?.code}`);
  followed.push(line);
  await operator.type(withStickyFlags(line, followed));

  // The advised command may itself be refused, and ask for another flag or for a renewal first.
  const prerequisite = operator.advice.find((each) => each.startsWith(`${line} --`) || each === 'certs renew');
  if (prerequisite) await operator.type(withStickyFlags(prerequisite, followed));
  if (operator.plan?.blocked.some(({ code }) => code === 'no-master')) {
    const blank = site.hosts.find(({ address, isOn, disk }) => isOn && !disk && !site.record.hosts.has(address));
    if (blank) goal.set(blank.address, 'master');
  }
  for (const { host, code } of operator.plan?.blocked ?? [])
    if (code === 'not-dead' && !operator.file.has(host)) site.at(host).powerOff();
}

function stopFaults({ site, referee, operator }: Simulation, deadHostsReturn: boolean) {
  const isAnybodyLeft = [...site.record.hosts.keys()].some((address) => site.at(address).isOn);
  for (const host of site.hosts) {
    Object.assign(host, { link: 'up', nextFailsAfter: Infinity, isUnready: false, crashing: undefined });
    if (host.bootsAt) host.isOn = true;
    // muster cannot be told that a machine with a new ID is the old one, so the old ID is put back.
    if (host.formerId && site.record.hosts.get(host.address)?.machineId === host.formerId)
      Object.assign(host, { machineId: host.formerId, formerId: undefined, hasRegistered: false });
    if (deadHostsReturn || !isAnybodyLeft) host.isOn = true;
    // A host that the operator has chosen to forget is theirs to clean.
    if (host.disk && referee.memory.forgotten.has(host.machineId) && !site.record.hosts.has(host.address)) {
      site.cluster?.nodes.delete(host.name);
      host.reinstall({ keepsKey: false });
    }
    if (!host.isOn) operator.file.delete(host.address);
  }
  if (isFatal(operator.clusterfile.settings)) operator.clusterfile.settings = DEFAULTS;
  loosenBudget(site);
  if (![...operator.file.values()].includes('master'))
    operator.file.set(site.hosts.find((h) => h.isOn).address, 'master');
  operator.note(`\n# the faults stop, and the file is ${[...operator.file].join(' ')}`);
}

/** No master that finished joining still has its data, and a login that we know. */
function isBeyondRepair({ site: { cluster, record }, operator }: Simulation) {
  return !cluster.voters.some((member) => {
    const { address, password } = member.host;
    const { phase, logins } = record.hosts.get(address) ?? {};
    const letsUsIn = operator.file.has(address) || logins?.some((login) => login.password === password);
    return cluster.runs(member) && letsUsIn && (phase === 'joined' || phase === 'removing');
  });
}

function checkFinalState({ site, referee, operator }: Simulation) {
  const { cluster, record } = site;
  const roles = expectedHosts(site, operator.file);
  const wanted = site.hosts.filter(({ address }) => roles.has(address));
  const masters = wanted.filter(({ address }) => roles.get(address) === 'master');
  const expectSame = (what: string, found: Host[], expected: Host[]) => {
    const [is, should] = [found, expected].map((hosts) => String(hosts.map(({ name }) => name).sort()));
    referee.require(7)(is === should, `${what} are [${is}], not [${should}]`);
  };

  // Without a fence, a host that we cannot wipe brings its Node back.
  const cannotLogIn = ({ address, password }: Host) =>
    !operator.file.has(address) && record.hosts.get(address)?.logins.every((login) => login.password !== password);
  const nodes = [...cluster.nodes.values()].filter(({ host }) => !cannotLogIn(host));
  const serving = nodes.filter(({ host, cordoned }) => !cordoned && host.disk?.hasKubelet && cluster.isReachedBy(host));
  const hostsOf = (items: { host: Host }[]) => items.map(({ host }) => host);
  expectSame('the Nodes', hostsOf(nodes), wanted);
  expectSame('the Nodes in service', hostsOf(serving), wanted);
  expectSame('the members', hostsOf(cluster.members), masters);
  expectSame('the running voters', hostsOf(cluster.voters.filter(cluster.runs)), masters);
  const unwiped = site.hosts.filter((host) => host.isOn && host.disk?.cluster && !cannotLogIn(host));
  expectSame('the unwiped hosts', unwiped, wanted);
  for (const { name, disk } of wanted.filter((host) => host.disk?.balancer)) {
    const listed = disk.balancer.masters.map((address) => site.at(address));
    expectSame(`the masters in ${name}'s balancer`, listed, masters);
  }

  const { settings } = operator.clusterfile;
  for (const [part, value] of Object.entries(settings)) {
    const behind = (part === 'kubelet' ? wanted : masters).find(({ disk }) => disk?.settings[part] !== value);
    referee.require(10)(!behind, `${part} on ${behind?.name} does not have the file's settings`);
    referee.require(10)(cluster.settings[part] === value, `the cluster does not store the file's settings of ${part}`);
  }

  for (const { name, sickness } of wanted) referee.require(11)(!sickness, `no advice cures the ${sickness} of ${name}`);
  const isClean =
    [...record.hosts.values()].every(({ phase }) => phase === 'joined') && cluster.nodes.size === wanted.length;
  if (isClean && !findProblem(site, operator.file))
    referee.require(11)(operator.status.healthy, 'status says unhealthy of a cluster that works');
}
