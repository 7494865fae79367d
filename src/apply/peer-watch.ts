import type { Machine } from '../host/machine.js';
import { advice, muster } from '../model/advice.js';
import type { ListedMember } from '../model/observed.js';
import { OperatorError } from '../model/problem.js';
import { type HostRecord, isInService } from '../model/record.js';
import type { PartStatus } from '../model/rollout.js';
import { ownMember } from '../plan/inventory/match-hosts.js';
import { formatList } from '../util/words.js';
import type { StepContext } from './step-context.js';

/** Each look runs a script on every master. */
const PAUSE_MS = 5000;
/** A shorter fault may be an election, or a member that is busy. */
const PATIENCE_MS = 15_000;

/**
 * What a job needs of other hosts: any API server, or every other member of etcd. Listed members count too, though
 * their own joins have not ended.
 */
export type Need = 'api' | { readonly etcd: readonly ListedMember[] };

/** Runs a job on the step's host, and stops it if what it needs is lost. kubeadm would wait in silence, for many minutes. */
export async function whilePeersLive(
  machine: Machine,
  need: Need,
  context: StepContext,
  job: () => Promise<void>,
): Promise<void> {
  const ended = new AbortController();
  let loss: string | undefined;
  const watch = async (): Promise<void> => {
    const { clock } = context.clients;
    for (let faultSince: number | undefined; ;) {
      // All watches wake at the same moments, so that they share one look at each master.
      await clock.sleep(PAUSE_MS - (clock.now() % PAUSE_MS));
      const lookedAt = clock.now();
      const found = ended.signal.aborted ? undefined : await findLoss(need, context);
      if (ended.signal.aborted) return;
      faultSince = found === undefined ? undefined : (faultSince ?? lookedAt);
      if (faultSince === undefined || lookedAt - faultSince < PATIENCE_MS) continue;
      loss = found;
      return machine.stopJob();
    }
  };
  // If the watch fails, the job still has its own deadline.
  watch().catch(() => undefined);

  try {
    await job();
  } catch (error) {
    if (loss === undefined) throw error;
    const message = `${context.label.kind} on ${context.label.name} was stopped, because ${loss}.`;
    throw new OperatorError({ code: 'peer-lost', message, next: advice`See what is down with: ${muster('status')}` });
  } finally {
    ended.abort();
  }
}

/** Each master is asked about itself. A look through etcd would blame the wrong one while this host's own member restarts. */
async function findLoss(need: Need, context: StepContext): Promise<string | undefined> {
  const { clients, session, record, label, peerLooks } = context;
  const needsEtcd = need !== 'api';
  const isPeer = (host: HostRecord): boolean =>
    isInService(host) || (needsEtcd && host.phase === 'joining' && ownMember(host, need.etcd) !== undefined);
  const peers = [...record.hosts.values()].filter(
    (host) => host.role === 'master' && isPeer(host) && host.address !== label.host,
  );
  const inspect = async ({ address }: HostRecord): Promise<PartStatus | undefined> => {
    const parts = await peerLooks.share(address, async () =>
      (await clients.connect(session.targets.of(address))).upgrader.inspectParts(),
    );
    return parts.find(({ part }) => part === (needsEtcd ? 'etcd' : 'kube-apiserver'));
  };
  const parts = await Promise.all(peers.map((peer) => inspect(peer).catch(() => undefined)));
  // With no quorum every health check fails, so one that fails means a frozen part only while another passes.
  const isAnyServing = parts.some((part) => part?.serving);
  const isUp = (part?: PartStatus): boolean | undefined => (isAnyServing ? part?.serving : part?.process !== undefined);
  const down = peers.filter((_, index) => !isUp(parts[index])).map(({ name }) => name);
  if (down.length === 0 || (!needsEtcd && down.length < peers.length)) return undefined;
  return needsEtcd
    ? `the etcd on ${formatList(down)} has gone down, and it needs every member`
    : 'no master answers any more';
}
