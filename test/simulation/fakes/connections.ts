import type { ClusterRecord } from '../../../src/model/record.js';
import { type Clients, controlPlaneTiers } from '../../../src/observe/clients.js';
import { SshTargets } from '../../../src/observe/ssh-targets.js';
import type { Connections } from '../../../src/session/connections.js';
import type { Command } from '../referee.js';
import { fakeControlPlane } from './control-plane.js';
import { fake } from './fake.js';
import { connect, logIn } from './machine.js';

/** Stands in for `openConnections`: everything outside the process. */
export function fakeConnections(command: Command, pins: Map<string, string>, record: () => ClusterRecord): Connections {
  const { site, run } = command;
  const targets = new SshTargets(record, pins);

  function clientsFor(current: () => ClusterRecord) {
    const masters = () =>
      controlPlaneTiers(current()).flatMap((tier) => tier.map(({ address }) => targets.of(address)));
    const cluster = () => site.clusters.find(({ ca }) => ca === current().identity?.ca);
    const isApiReady = (address: string) =>
      Boolean(cluster()?.isServedBy(site.at(address)) && logIn(command, targets.of(address)).login);
    return fake<Clients>(command, 'Clients', {
      ...fakeControlPlane(command, cluster, masters),
      kubeOn: (address) => fakeControlPlane(command, cluster, () => [targets.of(address)]).kube,
      isApiReady: (address) => run.call(() => isApiReady(address), { isLocal: true }),
      clock: { now: () => site.now, sleep: (ms) => run.sleep(ms) },
      connectTimeoutMs: 3000,
      connect: (target) => run.background(() => connect(command, target)),
      runLocally: (text, env) => run.call(() => powerOff(command, text, env.MUSTER_HOST), { isLocal: true }),
    });
  }

  return fake<Connections>(command, 'Connections', {
    targets,
    clients: clientsFor(record),
    clientsFor: (other) => clientsFor(() => other),
    runFinalRequest: (request) => request(),
    preconnect() {},
    abandon() {},
    close() {},
  });
}

function powerOff(command: Command, text: string, address: string) {
  if (text === 'false') return 'ended with exit code 1';
  const host = command.site.at(address);
  command.report('change', 'power off', host);
  host.powerOff();
  return undefined;
}
