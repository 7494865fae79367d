import { formatText } from '../../src/model/advice.js';
import { commandsIn } from './advice.js';
import type { Host } from './model/host.js';
import { DEFAULTS, isFatal } from './model/settings.js';
import type { Scene } from './play.js';
import { findFault, rosterOf } from './promises/11-healthy-means-it-works.js';

const MOST_ROUNDS = 14;
/** Once given, these stay on every `apply`. */
const STANDING_FLAGS = ['--allow-mass-removal', '--up-to-date'];

/** Stops the faults, and then does only what muster says, until `apply` has nothing to do. */
export async function settle(scene: Scene, deadReturn: boolean) {
  const { site, referee, operator } = scene;
  stopFaults(scene, deadReturn);
  const goal = [...operator.file];
  const followed: string[] = [];
  const timesFollowed = (line: string) => followed.filter((each) => each === line).length;

  for (let round = 0; round < MOST_ROUNDS && referee.broken.length === 0; round++) {
    site.rest();
    for (const [address, role] of goal) operator.file.set(address, role);
    const flags = STANDING_FLAGS.filter((flag) => followed.includes(`apply ${flag}`));
    const exit = await operator.type(['apply', ...flags].join(' '));
    if (!operator.plan) continue;
    if (exit === 'done' && operator.plan.warnings.some((text) => commandsIn(text).includes('watch'))) {
      await operator.type('watch');
      continue;
    }
    const [removeAgain] = operator.plan.warnings
      .filter((text) => formatText(text).includes('off again'))
      .flatMap(commandsIn);
    if (exit === 'done' && removeAgain && !site.at(removeAgain.split(' ')[2]).isOn) {
      await operator.type(removeAgain);
      continue;
    }
    if (exit === 'done' && operator.plan.steps.length === 0) {
      await operator.type('status');
      if (!operator.status.warnings.flatMap(commandsIn).includes('certs renew')) return checkArrival(scene);
      await operator.type('certs renew');
      continue;
    }
    if (operator.plan.steps.length > 0) continue;

    const restart = operator.plan.blocked.find(({ next }) => formatText(next).endsWith('systemctl restart kubelet'));
    if (restart) {
      site.at(restart.host).hasRegistered = false;
      continue;
    }

    const mayFollow = (line: string) => line !== 'reset' || isBeyondRepair(scene);
    const [line] = operator.advice.filter(mayFollow).sort((a, b) => timesFollowed(a) - timesFollowed(b));
    if (!line) return referee.require(7)(false, `no way out of ${operator.plan.blocked[0]?.code}`);
    followed.push(line);
    await operator.type(line.startsWith('apply') ? [line, ...flags].join(' ') : line);
    const first = operator.advice.find((each) => each.startsWith(`${line} --`) || each === 'certs renew');
    if (first) await operator.type(first);
    for (const { host, next } of operator.plan?.blocked ?? []) {
      if (formatText(next).endsWith('switch the machine off.') && !operator.file.has(host)) site.at(host).powerOff();
    }
  }
  referee.require(7)(false, `the advice goes in circles: ${operator.plan?.blocked[0]?.code}`);
}

function stopFaults({ site, referee, operator }: Scene, deadReturn: boolean) {
  const isAnybodyLeft = [...site.record.hosts.keys()].some((address) => site.at(address).isOn);
  for (const host of site.hosts) {
    Object.assign(host, { link: 'up', nextFailsAfter: Infinity, isUnready: false, crashing: undefined });
    // muster cannot be told that a machine with a new ID is the old one, so the old ID is put back.
    if (host.formerId && site.record.hosts.get(host.address)?.machineId === host.formerId)
      Object.assign(host, { machineId: host.formerId, formerId: undefined, hasRegistered: false });
    if (deadReturn || !isAnybodyLeft) host.isOn = true;
    // A host that the operator has chosen to forget is theirs to clean.
    if (host.disk && referee.memory.forgotten.has(host.machineId) && !site.record.hosts.has(host.address)) {
      site.cluster?.nodes.delete(host.name);
      host.reinstall({ keepsKey: false });
    }
    if (!host.isOn) operator.file.delete(host.address);
  }
  if (isFatal(operator.clusterfile.settings)) operator.clusterfile.settings = DEFAULTS;
  if (site.cluster) site.cluster.deployment.minAvailable = Math.min(site.cluster.deployment.minAvailable, 1);
  if (![...operator.file.values()].includes('master'))
    operator.file.set(site.hosts.find((h) => h.isOn).address, 'master');
  operator.note(`\n# the faults stop, and the file is ${[...operator.file].join(' ')}`);
}

/** No master that finished joining still has its data, and a login that we know. */
function isBeyondRepair({ site: { cluster, record }, operator }: Scene) {
  return !cluster.voters.some((seat) => {
    const { address, password } = seat.host;
    const { phase, logins } = record.hosts.get(address) ?? {};
    const letsUsIn = operator.file.has(address) || logins?.some((login) => login.password === password);
    return cluster.runs(seat) && letsUsIn && (phase === 'joined' || phase === 'removing');
  });
}

function checkArrival({ site, referee, operator }: Scene) {
  const { cluster, record } = site;
  const roster = rosterOf(site, operator.file);
  const wanted = site.hosts.filter(({ address }) => roster.has(address));
  const masters = wanted.filter(({ address }) => roster.get(address) === 'master');
  const expectSame = (what: string, found: Host[], expected: Host[]) => {
    const [is, should] = [found, expected].map((hosts) => String(hosts.map(({ name }) => name).sort()));
    referee.require(7)(is === should, `${what} are [${is}], not [${should}]`);
  };

  // Without a fence, a host that we cannot wipe brings its Node back.
  const isBeyondUs = ({ address, password }: Host) =>
    !operator.file.has(address) && record.hosts.get(address)?.logins.every((login) => login.password !== password);
  const nodes = [...cluster.nodes.values()].filter(({ host }) => !isBeyondUs(host));
  const serving = nodes.filter(({ host, cordoned }) => !cordoned && host.disk?.hasKubelet && cluster.hears(host));
  const hostsOf = (items: { host: Host }[]) => items.map(({ host }) => host);
  expectSame('the Nodes', hostsOf(nodes), wanted);
  expectSame('the Nodes in service', hostsOf(serving), wanted);
  expectSame('the members', hostsOf(cluster.seats), masters);
  expectSame('the running voters', hostsOf(cluster.voters.filter(cluster.runs)), masters);
  const unwiped = site.hosts.filter((host) => host.isOn && host.disk?.cluster && !isBeyondUs(host));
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

  const isClean =
    [...record.hosts.values()].every(({ phase }) => phase === 'joined') && cluster.nodes.size === wanted.length;
  if (isClean && !findFault(site, operator.file))
    referee.require(11)(operator.status.healthy, 'status says unhealthy of a cluster that works');
}
