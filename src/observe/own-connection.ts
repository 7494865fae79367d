import { isConnectionFailure } from '../model/no-route.js';
import { type HostProbe, isLoggedIn } from '../model/observed.js';
import type { ClusterRecord } from '../model/record.js';
import { type Clients, controlPlaneTiers } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

/** A few hosts that fall silent together are evidence enough. */
const MOST_ASKED_AGAIN = 5;

/**
 * Whether our own connection failed in the middle of a look at a cluster that seems broken.
 * `errors` are those that the API and etcd gave.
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
  // The connection may be back by now, but a master that let us in was out of reach a moment later.
  if (masters.length > 0 && errors.some(isConnectionFailure)) return true;

  // A probe of no address is the least that a host can be asked.
  const askAgain = async (address: string): Promise<unknown> =>
    (await clients.connect(targets.of(address))).probe([], clients.connectTimeoutMs);
  return Promise.any((masters.length > 0 ? masters : reached).slice(0, MOST_ASKED_AGAIN).map(askAgain)).then(
    () => false,
    () => true,
  );
}
