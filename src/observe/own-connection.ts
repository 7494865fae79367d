import { isConnectionFailure } from '../model/no-route.js';
import { type HostProbe, isLoggedIn } from '../model/observed.js';
import type { ClusterRecord } from '../model/record.js';
import { type Clients, controlPlaneTiers } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

/** If this many hosts stop answering at once, the fault is in our connection. */
const MAX_RECHECKED = 5;

/**
 * Whether our own connection failed while we observed a cluster that seems broken. `errors` are those from the API and
 * etcd.
 */
export async function hasLostConnection(
  clients: Clients,
  record: ClusterRecord,
  targets: SshTargets,
  hosts: ReadonlyMap<string, HostProbe>,
  errors: readonly unknown[],
): Promise<boolean> {
  const reached = [...hosts].filter(([, probe]) => isLoggedIn(probe)).map(([address]) => address);
  if (reached.length === 0)
    return [...hosts.values()].some((each) => !isLoggedIn(each) && each.failure === 'disconnected');

  const masters = controlPlaneTiers(record)
    .flat()
    .map(({ address }) => address)
    .filter((address) => reached.includes(address));
  // A master accepted our login and was unreachable a moment later, even if the connection is back by now.
  if (masters.length > 0 && errors.some(isConnectionFailure)) return true;

  // An empty probe is the cheapest request to a host.
  const askAgain = async (address: string): Promise<unknown> =>
    (await clients.connect(targets.of(address))).probe([], clients.connectTimeoutMs);
  return Promise.any((masters.length > 0 ? masters : reached).slice(0, MAX_RECHECKED).map(askAgain)).then(
    () => false,
    () => true,
  );
}
