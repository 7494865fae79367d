import type { Role } from '../../src/model/desired.js';
import type { HostEvent, Edit, Event, SiteEvent } from './history.js';
import { Host, YEAR_MS } from './model/host.js';
import type { Simulation } from './play.js';

const OWN_FILES = ['/etc/kubernetes/backup/ca.key', '/etc/cni/net.d/87-podman.conflist'];
const OTHER_WORK = '/etc/cni/net.d/10-other-work.conflist';

/** Applies an event that is not a command. */
export function applyEvent(event: Exclude<Event, { command: string }>, simulation: Simulation) {
  const { site, operator } = simulation;
  if (event.do === 'set')
    operator.clusterfile.settings = { ...operator.clusterfile.settings, [event.part]: event.value };
  else if (event.do === 'fail next job') site.hosts[event.host - 1].nextFailsAfter = event.after;
  else if (event.do === 'sicken') site.hosts[event.host - 1].sicken(event.with);
  else if ('host' in event) toHost(site.hosts[event.host - 1], simulation)[event.do]();
  else toSite(simulation)[event.do]();
}

function toSite({ site, operator, firstFile }: Simulation): Record<SiteEvent, () => unknown> {
  const deploy = (minAvailable: number) => {
    if (site.cluster?.isServed) Object.assign(site.cluster.deployment, { replicas: 2, minAvailable });
    site.pass(0);
    site.pass(10_000);
  };
  return {
    wait: () => site.rest(),
    'wait a year': () => (site.rest(), site.pass(YEAR_MS)),
    deploy: () => deploy(1),
    'tighten budget': () => deploy(2),
    'fill etcd': () => site.cluster?.isServed && site.cluster.fill(),
    'truncate file': () => {
      const master = [...operator.file].find(([, role]) => role === 'master');
      operator.clusterfile.copy({ roles: new Map([master]), settings: operator.clusterfile.settings });
    },
    'revert file': () => operator.clusterfile.copy(firstFile),
  };
}

function toHost(host: Host, { site, operator }: Simulation): Record<Edit | HostEvent, () => unknown> {
  // The reader refuses a Clusterfile without a master.
  const mayEdit = [...operator.file].some(([address, role]) => role === 'master' && address !== host.address);
  const list = (role: Role) => (mayEdit || role === 'master') && operator.file.set(host.address, role);
  const node = site.cluster?.isServed ? site.cluster.nodes.get(host.name) : undefined;
  return {
    'list as master': () => list('master'),
    'list as node': () => list('node'),
    'list as spare': () => list('spare'),
    unlist: () => mayEdit && operator.file.delete(host.address),
    'change password': () => (host.password += '+'),
    off: () => host.powerOff(),
    'break next boot': () => (host.failsToBoot = true),
    'need a reboot': () => (host.needsReboot = true),
    on: () => (host.isOn = true),
    reinstall: () => host.reinstall({ keepsKey: false }),
    reimage: () => host.reinstall({ keepsKey: true }),
    cut: () => (host.link = 'cut'),
    hide: () => (host.link = 'hidden'),
    heal: () => Object.assign(host, { link: 'up', isUnready: false, crashing: undefined }),
    'delete Node': () => node && site.cluster.nodes.delete(host.name),
    'label Node': () => node && (node.labels = { team: 'shop' }),
    'make unready': () => (host.isUnready = true),
    'crash scheduler': () => (host.crashing = 'kube-scheduler'),
    'crash API server': () => (host.crashing = 'kube-apiserver'),
    'renew machine ID': () => host.renewMachineId(),
    'corrupt machine ID of Node': () => node && (node.machineId = 'that of the image'),
    'add own files': () => !host.disk && !site.record.hosts.has(host.address) && (host.ownFiles = OWN_FILES),
    'reset by hand': () => {
      if (!host.isOn || site.record.hosts.get(host.address)?.phase !== 'joined') return;
      Object.assign(host, { disk: undefined, job: undefined, ownFiles: [...host.ownFiles, OTHER_WORK] });
    },
  };
}
