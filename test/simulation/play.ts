import type { Role } from '../../src/model/desired.js';
import type { Plan } from '../../src/model/step.js';
import { renderPlan } from '../../src/ui/plan.js';
import { PLAIN } from '../../src/ui/terminal.js';
import { applyEvent } from './events.js';
import { type Event, type History, muster } from './history.js';
import { addressOf } from './model/host.js';
import { DEFAULTS } from './model/settings.js';
import { HOSTS, Site } from './model/site.js';
import { Operator } from './operator.js';
import { findProblem } from './promises/11-healthy-means-it-works.js';
import { type Exit, Referee } from './referee.js';
import { converge } from './converge.js';

export type Simulation = ReturnType<typeof createSimulation>;

/** Throws if a promise is broken, or if the cluster does not reach the file once the faults have stopped. */
export async function check(history: History) {
  const simulation = await play(history);
  await converge(simulation, history.deadHostsReturn ?? false);
  throwIfBroken(simulation);
}

/** The state in which the events leave the model, for comparison with a real cluster. */
export async function finalState(history: History) {
  const { site, exits } = await play(history);
  const wiped = site.hosts.filter(({ wasWiped, disk }) => wasWiped && !disk).map(({ name }) => name);
  return { ...membershipOf(site), wiped, exits };
}

function membershipOf({ cluster }: Site) {
  return {
    nodes: [...(cluster?.nodes.keys() ?? [])].sort(),
    members: (cluster?.members ?? []).map(({ name }) => name).sort(),
    fences: [...(cluster?.fences.keys() ?? [])].sort(),
  };
}

function createSimulation({ masters, workers, spares = 0, version = 'v1.34.3', failover }: History) {
  const site = new Site(version);
  const referee = new Referee();
  const transcript: (string | Plan)[] = [];
  const [operator, teammate] = ['ann', 'bob'].map((name) => new Operator(name, site, referee, transcript, failover));
  const roles: Role[] = [
    ...Array(masters).fill('master'),
    ...Array(workers).fill('node'),
    ...Array(spares).fill('spare'),
  ];
  const firstFile = {
    roles: new Map(roles.slice(0, HOSTS).map((role, index) => [addressOf(index + 1), role])),
    settings: DEFAULTS,
  };
  operator.clusterfile.copy(firstFile);
  return { site, referee, transcript, operator, teammate, firstFile, exits: [] as Exit[] };
}

async function play(history: History): Promise<Simulation> {
  const simulation = createSimulation(history);
  for (const [index, event] of history.events.entries()) {
    await playEvent(event, simulation, { ...history, events: history.events.slice(0, index) });
    simulation.site.pass(1000);
    throwIfBroken(simulation);
  }
  return simulation;
}

async function playEvent(event: Event, simulation: Simulation, past: History) {
  const { operator, exits } = simulation;
  switch (event.do) {
    case 'muster': {
      const line = event.command === 'advice' ? operator.advice[0] : event.command;
      return line && exits.push(await operator.type(line, event.fault));
    }
    case 'preview':
      return preview(event.command, simulation);
    case 'retry':
      return retry(event, simulation, past);
    case 'teammate':
    case 'race':
      return involveTeammate(event, simulation);
    default:
      operator.note(`\n# ${Object.values(event).join(' ')}`);
      return applyEvent(event, simulation);
  }
}

/** Promise 9: on a site at rest, a command has the plan that its dry run printed. */
async function preview(command: string, { site, referee, operator }: Simulation) {
  const outline = () => JSON.stringify(operator.plan?.steps.map(({ kind, host, after }) => [kind, host, after]));
  site.rest();
  await operator.type(`${command} --dry-run`);
  const printed = outline();
  await operator.type(command);
  referee.require(9)(outline() === printed, `${command} has another plan than its dry run`);
}

/** Promise 7: if the command would have succeeded, then killing it and typing it again comes to the same. */
async function retry({ command, fault }: Extract<Event, { do: 'retry' }>, simulation: Simulation, past: History) {
  const { site, referee, operator } = simulation;
  site.rest();
  // On a cluster that has faults, time that passes between the two runs may rightly change the answer.
  const isHealthy = !findProblem(site, site.record.hosts.size > 0 ? rolesOnRecord(site) : operator.file);
  const hasFailingJob = site.hosts.some(({ nextFailsAfter, failsToBoot }) => nextFailsAfter < Infinity || failsToBoot);
  const rebootsBefore = site.hosts.map(({ reboots }) => reboots);
  if ((await operator.type(command, fault)) !== 'killed') return;
  // After its last step a reboot is finished, and the same command is a new one.
  if (command.startsWith('node reboot') && operator.stepsDone === operator.plan?.steps.length) return;
  // A defragmentation outlasts its command, and so does the outage that its plan states.
  if (command === 'etcd defrag' && operator.plan?.outage) site.rest();
  const exit = await operator.type(command);
  const twice = site.hosts.find(({ reboots }, index) => reboots > rebootsBefore[index] + 1);
  referee.require(7)(!twice, `${command}, run again, reboots ${twice?.name} twice`);
  if (!isHealthy || hasFailingJob) return;

  const unkilled = await play({ ...past, events: [...past.events, { do: 'wait' }, muster(command)] });
  if (unkilled.exits.at(-1) !== 'done') return;
  const [is, should] = [site, unkilled.site].map((each) => JSON.stringify(membershipOf(each)));
  referee.require(7)(exit === 'done', `${command}, run again, ends as ${exit}`);
  referee.require(7)(is === should, `${command}, run again, leaves ${is} and not ${should}`);
}

function rolesOnRecord({ record }: Site) {
  return new Map([...record.hosts.values()].map(({ address, role }) => [address, role]));
}

/** Only while the cluster works and has the newest record, since copies that diverge need a person to choose. */
async function involveTeammate(event: Extract<Event, { do: 'teammate' | 'race' }>, simulation: Simulation) {
  const { site, referee, operator, teammate } = simulation;
  if (findProblem(site, operator.file) || (await operator.type('apply')) !== 'done' || findProblem(site, operator.file))
    return;
  teammate.clusterfile.copy(operator.clusterfile);
  if (event.do === 'teammate') {
    if (event.lists) teammate.file.set(addressOf(event.lists), teammate.file.get(addressOf(event.lists)) ?? 'node');
    await teammate.type(event.command);
  } else {
    const both = Promise.all([teammate.start(event.command), operator.start(event.against)]);
    referee.require(4)(await site.runUntilDone(both), 'two commands wait for each other');
  }
}

function throwIfBroken({ site, referee, transcript }: Simulation) {
  if (site.defects.length > 0) throw new Error(`The simulation is out of date: ${site.defects[0]}`);
  if (referee.broken.length === 0) return;
  const lines = transcript.map((each) => (typeof each === 'string' ? each : renderPlan(each, PLAIN, Infinity)));
  throw new Error(`Broken: ${referee.broken[0]}\n${lines.join('\n')}`);
}
