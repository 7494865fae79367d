import { canonicalIp, formatEndpoint, parseEndpoint } from '../../util/address.js';
import { formatList } from '../../util/words.js';
import { isMaster, isWorking, type MatchedHost } from '../inventory/match-hosts.js';
import { apiEndpoint, currentSoftware, type PlanInput } from '../plan-input.js';
import { managesFirewall, rulesOn } from '../setup/firewalls.js';
import type { Finding, Subject } from './finding.js';

const ETCD_PORTS = [2379, 2380];

/** Each `host:port` that a joining host of this role is to try. A master that is being forced out would only cost a timeout. */
export function endpointsToTry(
  { desired, record, request }: Omit<PlanInput, 'observed'>,
  role: string | undefined,
): string[] {
  const { apiPort, externalEtcd } = record.identity ?? desired;
  const masters = record.identity
    ? [...record.hosts.values()].filter(
        ({ role, phase, address }) => role === 'master' && phase === 'joined' && !request.force?.includes(address),
      )
    : desired.hosts.filter((host) => host.role === 'master').map(({ address }) => ({ nodeAddress: address }));
  const ports = [apiPort, ...(role === 'master' && !externalEtcd ? ETCD_PORTS : [])];
  const direct = masters
    .filter(({ nodeAddress }) => canonicalIp(nodeAddress) !== undefined)
    .flatMap(({ nodeAddress }) => ports.map((port) => formatEndpoint(nodeAddress, port)));
  const endpoint = record.identity?.endpoint;
  return endpoint === undefined ? direct : [...direct, withPort(endpoint, apiPort)];
}

export interface AddressedMaster {
  readonly entry: MatchedHost;
  readonly nodeAddress: string | undefined;
}

/** Whether the host reaches the API, and a master also etcd. `newMasters` are those of a cluster that is to be created. */
export function* checkReachability(
  subject: Subject,
  entries: readonly MatchedHost[],
  newMasters: readonly AddressedMaster[],
): Iterable<Finding> {
  const { name, entry, facts, system, preparedBy, input } = subject;
  const { identity } = input.record;
  const { apiPort } = identity ?? input.desired;
  const cannotReach = (endpoints: readonly string[], isWarning = false): Finding => ({
    code: 'cannot-reach',
    message: `${name} cannot connect to ${formatList(endpoints)}.`,
    next: 'Check its routes, and let it through every firewall on the way, those of the masters and of your cloud included.',
    isWarning,
  });
  // Nothing listens in a cluster that is yet to be created, so a refusal shows that the way is clear.
  const isShut = (endpoint: string): boolean =>
    system.connections[endpoint] === 'blocked' ||
    (identity !== undefined && system.connections[endpoint] === 'refused');
  const endpointsOf = (masters: readonly AddressedMaster[], port: number): string[] =>
    masters.map(({ nodeAddress = '' }) => formatEndpoint(nodeAddress, port));

  const serving = entries
    .filter(isWorking)
    .filter((each) => isMaster(each) && (each.node?.ready === true || each.node?.lacksNetwork === true))
    .map((each) => ({ entry: each, nodeAddress: each.recorded.nodeAddress }));
  const masters = (identity ? serving : newMasters).filter((master) => master.entry !== entry);

  // A firewall that the plan is about to open says nothing yet. Once it has rules, the API's port is open to all.
  const willOpen = ({ entry: master }: AddressedMaster): boolean =>
    managesFirewall(master, input) || (!identity && currentSoftware(input).kind === 'image');
  const judged = masters.filter((master) => !willOpen(master) || (identity && rulesOn(master.entry.facts)));
  if (identity?.endpoint !== undefined) {
    const endpoint = withPort(identity.endpoint, apiPort);
    if (judged.length === masters.length && isShut(endpoint)) yield cannotReach([endpoint]);
  } else if (apiEndpoint(input).kind !== 'external') {
    const shut = endpointsOf(judged, apiPort).filter(isShut);
    if (shut.length > 0) yield cannotReach(shut, shut.length < masters.length);
  }

  const members = masters.filter((master) => !willOpen(master) && (!identity || master.entry.member?.healthy));
  const shut = ETCD_PORTS.flatMap((port) => endpointsOf(members, port)).filter(isShut);
  // The first master of a new cluster joins nothing.
  if (shut.length > 0) yield cannotReach(shut, newMasters[0]?.entry === entry && !identity);

  const firewalls = facts.setup?.firewalls ?? [];
  if (firewalls.length > 0 && preparedBy === undefined) {
    const message = `${name} has ${formatList(firewalls)} on, and muster opens ports only with install in Settings.`;
    yield { code: 'cannot-reach', message, next: "Check that the cluster's ports are open there.", isWarning: true };
  }
}

function withPort(endpoint: string, defaultPort: number): string {
  const { address = endpoint, port = defaultPort } = parseEndpoint(endpoint) ?? {};
  return formatEndpoint(address, port);
}
