import { type RunHooks, runPlan } from '../apply/run-plan.js';
import { advice, muster, type Text } from '../model/advice.js';
import type { RunOutcome } from '../model/event.js';
import { hasFreshLease } from '../model/observed.js';
import { OBSERVE_ONLY } from '../model/plan-request.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { Plan } from '../model/step.js';
import type { GatheredInput } from '../plan/build-input.js';
import { chooseFailover, noteFailures, planFailover, planPowerOff } from '../plan/failover/failover.js';
import { checkForeignApply } from '../plan/failover/foreign-apply.js';
import { planPodRelease } from '../plan/failover/pod-release.js';
import { checkUnknownState } from '../plan/safety/unknown-state.js';
import { gatherPlanInput } from '../session/gather-input.js';
import { watchDigest } from '../session/last-apply.js';
import { saveIfChanged } from '../session/record-store.js';
import type { Session } from '../session/session.js';

/** Each backs off alone, so that one that keeps failing never starves the other. */
export type Task = 'pod-release' | 'failover';

export type Outcomes = Map<Task, RunOutcome>;

export interface RoundResult {
  /** A failure record is to be made or dropped. */
  readonly hasNews: boolean;
  readonly chores: readonly Task[];
  /** What is not done, and why. */
  readonly holdsBack?: Text;
}

interface RoundControl extends RunHooks {
  readonly folderId: string;
  readonly announce: (plan: Plan) => void;
  readonly note: (text: Text) => void;
}

const ALL_WELL: RoundResult = { hasNews: false, chores: [] };

/** Changes nothing. While every kubelet renews its lease, it costs two requests. */
export async function observeRound(session: Session, folderId: string): Promise<RoundResult> {
  const { record } = session.store;
  if (!record.identity) return ALL_WELL;
  const stale = checkSettings(session, folderId);
  const nodes = await session.clients.kube.nodes.list();
  if (nodes.every((node) => node.ready && hasFreshLease(node)) && !hasOpenFailure(record))
    return { ...ALL_WELL, holdsBack: stale };

  const seen = await inspect(session);
  const hasNews = Boolean(noteFailures(seen, '').put?.length);
  if (stale !== undefined) return { hasNews, chores: [], holdsBack: stale };
  const { failed, holdsBack } = chooseFailover(seen);
  const chores: Task[] = [];
  if (planPodRelease(seen).steps.length > 0) chores.push('pod-release');
  if (failed) chores.push('failover');
  return { hasNews, chores, holdsBack: holdsBack && `No failover: ${holdsBack}` };
}

/** Why the settings that we hold may no longer be what the team wants. */
function checkSettings({ desired, store: { record } }: Session, folder: string): Text | undefined {
  const { failover, nodeDownPodDeletionPolicy } = desired.settings;
  const reason = checkForeignApply(record, { folder, digest: watchDigest(desired, record.lineage) });
  const mayAct = failover.enabled || nodeDownPodDeletionPolicy !== 'do-nothing';
  return mayAct && reason !== undefined ? advice`No failover and no pod release: ${reason}` : undefined;
}

/** For the holder of the lock, which looks again: the operator may have changed the cluster in between. */
export async function runTask(session: Session, chores: readonly Task[], control: RoundControl): Promise<Outcomes> {
  const outcomes: Outcomes = new Map();
  const stale = checkSettings(session, control.folderId);
  if (stale !== undefined && chores.length > 0) {
    control.note(stale);
    return new Map(chores.map((chore) => [chore, 'blocked']));
  }
  if (chores.length === 0) await updateFailures(session, control);
  for (const chore of chores) {
    // A chore can take minutes, and no machine may be switched off on evidence as old as that.
    const seen = await updateFailures(session, control);
    const outcome =
      chore === 'failover'
        ? await failOver(session, seen, control)
        : await run(session, seen, planPodRelease(seen), control);
    if (outcome) outcomes.set(chore, outcome);
  }
  return outcomes;
}

/** Looks, and brings the failure records up to date. */
async function updateFailures(session: Session, control: RoundControl): Promise<GatheredInput> {
  const seen = await inspect(session);
  // A look that was cut short has probed nobody, and would take a dead host for one that has recovered.
  control.stopping.throwIfAborted();
  await saveIfChanged(session.store, seen.learned);
  const news = noteFailures(seen, new Date(seen.observed.at).toISOString());
  await saveIfChanged(session.store, news);
  for (const { name, failure } of news.put ?? []) control.note(`${name} is ${failure ? 'dead' : 'no longer dead'}.`);
  return { ...seen, record: session.store.record };
}

async function failOver(session: Session, seen: GatheredInput, control: RoundControl): Promise<RunOutcome | undefined> {
  const { failed } = chooseFailover(seen);
  if (!failed?.recorded) return undefined;
  const poweringOff = await run(session, seen, planPowerOff(seen, failed), control);
  control.stopping.throwIfAborted();
  // The host has come back.
  if (poweringOff === 'blocked') return poweringOff;
  const { plan, request } = planFailover(seen, failed.recorded, poweringOff === 'done');
  const replacing = await run(session, { ...seen, request }, plan, control);
  return poweringOff === 'done' ? (replacing ?? poweringOff) : (poweringOff ?? replacing);
}

async function run(
  session: Session,
  seen: GatheredInput,
  plan: Plan,
  control: RoundControl,
): Promise<RunOutcome | undefined> {
  if (plan.steps.length + plan.blocked.length === 0) return undefined;
  control.announce(plan);
  // The operator's powerOffCommand confirms that a machine is off. Nothing confirms the end of a cluster.
  return runPlan(session, { input: seen, plan, consents: ['machine-off'] }, control);
}

/** A host that is out and has its stand-in keeps its failure record, but needs no more looking at. */
function hasOpenFailure(record: ClusterRecord): boolean {
  const hosts = [...record.hosts.values()];
  const covered = new Set(hosts.filter(({ phase }) => phase === 'joined').map(({ standsInFor }) => standsInFor));
  return hosts.some(
    ({ failure, phase, address, standsInFor }) =>
      failure && !(phase === 'tombstone' && covered.has(standsInFor ?? address)),
  );
}

async function inspect(session: Session): Promise<GatheredInput> {
  const { hosts, settings } = session.desired;
  const needsSpares = settings.failover.enabled && hasOpenFailure(session.store.record);
  const spares = hosts.filter(({ role }) => needsSpares && role === 'spare').map(({ address }) => address);
  const workloads = settings.nodeDownPodDeletionPolicy !== 'do-nothing';
  const seen = await gatherPlanInput(session, OBSERVE_ONLY, {
    adjustScope: (scope) => ({
      ...scope,
      addresses: [...new Set([...scope.addresses, ...spares])],
      joining: new Set(spares),
      workloads,
    }),
  });
  if (seen.observed.api) return seen;
  throw outage(checkUnknownState(seen.observed)?.message ?? seen.observed.error);
}

export function outage(
  message = 'etcd has lost its quorum, and watch changes nothing until that is back.',
): OperatorError {
  return new OperatorError({ code: 'no-control-plane', message, next: advice`See: ${muster('status')}` });
}
