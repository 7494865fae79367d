import type { Role } from '../../src/model/desired.js';
import type { Event, History } from './history.js';
import { Operator, type Exit } from './operator.js';
import { Referee } from './referee.js';
import { settle } from './settle.js';
import { HOSTS, Site } from './site.js';

export interface Scene {
  site: Site;
  referee: Referee;
  operator: Operator;
}

/** Throws if a promise is broken, or if the cluster does not reach the file once the faults have stopped. */
export async function check(history: History) {
  const { scene } = await play(history);
  await settle(scene, history.deadReturn ?? false);
  judge(scene);
}

/** Where the events leave the model, in terms that a real cluster can be held against. */
export async function finalState(history: History) {
  const { scene, exits } = await play(history);
  const { site, referee } = scene;
  const isWiped = ({ name, disk }) => referee.wiped.has(name) && !disk;
  return {
    nodes: [...site.cluster.nodes.keys()].sort(),
    members: site.cluster.seats.map(({ name }) => name).sort(),
    fences: [...site.cluster.fences.keys()].sort(),
    wiped: site.hosts.filter(isWiped).map(({ name }) => name),
    exits,
  };
}

function firstFile({ masters, workers, spares = 0 }: History): [number, Role][] {
  const roles = [...Array(masters).fill('master'), ...Array(workers).fill('node'), ...Array(spares).fill('spare')];
  return roles.slice(0, HOSTS).map((role, index) => [index + 1, role]);
}

async function play(history: History) {
  const site = new Site(history.version ?? 'v1.34.3');
  const referee = new Referee(site);
  const scene = { site, referee, operator: new Operator(site, referee, history.failover) };
  for (const [n, role] of firstFile(history)) scene.operator.file.set(site.hosts[n - 1].address, role);

  const exits: Exit[] = [];
  for (const event of history.events) {
    if (event.do === 'muster') {
      const line = event.command === 'advice' ? scene.operator.advice[0] : event.command;
      if (line) exits.push(await scene.operator.type(line, event.mishap));
    } else {
      scene.operator.note(`\n# ${Object.values(event).join(' ')}`);
      happen(event, scene);
    }
    site.pass(1000);
    judge(scene);
  }
  return { scene, exits };
}

function happen(event: Exclude<Event, { do: 'muster' }>, { site, operator }: Scene) {
  if (event.do === 'wait') return site.rest();
  const host = site.hosts[event.host - 1];
  // The reader refuses a Clusterfile without a master.
  const mayEdit = [...operator.file].some(([address, role]) => role === 'master' && address !== host.address);
  const list = (role: Role) => (mayEdit || role === 'master') && operator.file.set(host.address, role);
  const effects = {
    'list as master': () => list('master'),
    'list as node': () => list('node'),
    'list as spare': () => list('spare'),
    unlist: () => mayEdit && operator.file.delete(host.address),
    'change password': () => (host.password += '+'),
    off: () => host.powerOff(),
    on: () => (host.isOn = true),
    reinstall: () => host.reinstall({ keepsKey: false }),
    reimage: () => host.reinstall({ keepsKey: true }),
    cut: () => (host.link = 'cut'),
    hide: () => (host.link = 'hidden'),
    heal: () => (host.link = 'up'),
    'delete Node': () => site.cluster?.hasQuorum() && site.cluster.nodes.delete(host.name),
    'doom next job': () => 'after' in event && (host.nextFailsAfter = event.after),
  };
  effects[event.do]();
}

function judge({ referee, operator }: Scene) {
  if (referee.broken.length > 0) throw new Error(`Broken: ${referee.broken[0]}\n${operator.transcript}`);
}
