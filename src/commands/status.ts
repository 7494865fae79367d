import type { LockState, Versioned } from '../kube/coordination.js';
import { isRebootDue } from '../model/downtime.js';
import { isLoggedIn, type Observed, type ObserveScope } from '../model/observed.js';
import { OBSERVE_ONLY } from '../model/plan-request.js';
import type { HostRecord } from '../model/record.js';
import type { ActiveRun, Finding, Status } from '../model/status.js';
import { observeRollout } from '../observe/rollout.js';
import type { PlanInput } from '../plan/plan-input.js';
import { quoteLog } from '../plan/rollout/config-diff.js';
import { withHealthProblems } from '../plan/status/health.js';
import { statusOf } from '../plan/status/status.js';
import type { CommandContext } from './context.js';
import { observeCluster } from './observe-cluster.js';

/** Twice the time between the renewals of the cluster's Lease. */
const RENEWAL_WAIT_MS = 4000;
/** A kubelet renews its lease every 10 s. What a later one last said of its pods may be out of date. */
const KUBELET_REPORTS_MS = 12_000;

/** `localRun` is the holder of this state folder's lock. */
export async function readStatus(context: CommandContext, localRun?: ActiveRun): Promise<Status> {
  const { clients, store } = context.session;
  const observing = observeCluster(context, OBSERVE_ONLY, { adjustScope: (scope) => withNewAddresses(scope, context) });
  const ask = async <Result>(request: () => Promise<Result>): Promise<Result | undefined> =>
    store.record.identity && ifApiAnswers(request(), observing);
  const [input, systemPods, lock, steady] = await Promise.all([
    observing,
    ask(() => clients.kube.pods.listSystem()),
    ask(() => clients.kube.coordination.readLock()),
    ask(() => clients.kube.controlPlane.listSteadyMasters()),
  ]);
  const found = await diagnose({ ...input, observed: { ...input.observed, systemPods } }, steady ?? [], context);
  const status = { ...found, problems: await Promise.all(found.problems.map((each) => withQuote(each, context))) };
  const run = localRun ?? (await findTeammateRun(context, input.observed, lock));
  const rebooting = [...store.record.hosts.values()].filter(isRebootDue).map(({ address }) => address);
  return run ? withActiveRun(status, run, rebooting) : status;
}

/** Probing each part of each master costs as much as all the rest, so it is left out while nothing casts any doubt. */
async function diagnose(input: PlanInput, steady: readonly string[], { session }: CommandContext): Promise<Status> {
  const masters = [...input.record.hosts.values()].filter(
    ({ role, phase }) => role === 'master' && (phase === 'joined' || phase === 'joining'),
  );
  const isVouchedFor = ({ name }: HostRecord): boolean => {
    const lease = input.observed.api?.nodes.find((node) => node.name === name)?.lease;
    return steady.includes(name) && lease !== undefined && lease.ageMs < KUBELET_REPORTS_MS;
  };
  const status = statusOf(input);
  const unprobed = withHealthProblems(status, input);
  if (unprobed.healthy && masters.every(isVouchedFor)) return unprobed;

  const addresses = masters.map(({ address }) => address).filter((each) => isLoggedIn(input.observed.hosts.get(each)));
  const rollout = await observeRollout(session.clients, session.targets, addresses, () => []);
  return withHealthProblems(status, { ...input, observed: { ...input.observed, rollout } });
}

/** A recorded host that the Clusterfile no longer lists may have moved to one of the addresses that are new in it. */
function withNewAddresses(scope: ObserveScope, { session: { desired, store } }: CommandContext): ObserveScope {
  const listed = desired.hosts.map(({ address }) => address);
  const isAnyUnlisted = [...store.record.hosts.values()].some(
    ({ address, phase }) => phase === 'joined' && !listed.includes(address),
  );
  return isAnyUnlisted ? { ...scope, addresses: [...new Set([...scope.addresses, ...listed])] } : scope;
}

/** Does not wait out the retries of a request to an API that the observation has found to be down. */
async function ifApiAnswers<Result>(
  request: Promise<Result>,
  observing: Promise<PlanInput>,
): Promise<Result | undefined> {
  const answer = request.catch(() => undefined);
  return (await observing).observed.api && answer;
}

/** Adds the last error of the log that a finding names. */
async function withQuote(finding: Finding, { session }: CommandContext): Promise<Finding> {
  const { host, log, message } = finding;
  if (host === undefined || log === undefined) return finding;
  const read = async (): Promise<string> =>
    (await session.clients.connect(session.targets.of(host))).logs.readError(log);
  // The finding stands without its quote.
  const error = await read().catch(() => '');
  return { ...finding, message: quoteLog(message, error, session.desired) };
}

/** A host that is joining, rebooting or being removed needs no command while a run is under way. */
function withActiveRun(status: Status, { who, command, since, step }: ActiveRun, rebooting: readonly string[]): Status {
  const hosts = status.hosts.map((host) =>
    host.state === 'joining' || host.state === 'removing' || rebooting.includes(host.address)
      ? { ...host, next: undefined }
      : host,
  );
  return { ...status, hosts, running: { who, command, since, step } };
}

/** A run that was killed leaves its Lease behind, so the Lease counts only if it is seen to be renewed. */
async function findTeammateRun(
  { session, author }: CommandContext,
  observed: Observed,
  first: Versioned<LockState> = {},
): Promise<ActiveRun | undefined> {
  const { kube, clock } = session.clients;
  const onHost = [...observed.hosts.values()]
    .flatMap((probe) => (isLoggedIn(probe) ? (probe.facts.lockedBy ?? []) : []))
    .find(({ folder }) => folder !== author.folder);
  if (onHost || !first.value || first.value.holder.folder === author.folder) return onHost;

  // A Lease that cannot be read is no reason to withhold the status.
  const read = (): Promise<Versioned<LockState>> => kube.coordination.readLock().catch(() => ({}));
  for (const end = clock.now() + RENEWAL_WAIT_MS; clock.now() < end;) {
    await clock.sleep(300);
    const { version, value } = await read();
    if (version !== first.version) return value?.holder;
  }
  return undefined;
}
