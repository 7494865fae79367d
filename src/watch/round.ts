import { type RunHooks, runPlan } from '../apply/run-plan.js';
import { advice, muster, type Text } from '../model/advice.js';
import { mayBeDown } from '../model/downtime.js';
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

/** Each task has its own backoff, so that one that keeps failing never delays the other. */
export type Task = 'pod-release' | 'failover';

export type TaskOutcomes = Map<Task, RunOutcome>;

export interface RoundResult {
  /** Whether a host's failure record must be added or dropped. */
  readonly failuresChanged: boolean;
  readonly tasks: readonly Task[];
  /** What is not done, and why. */
  readonly blockedReason?: Text;
}

interface RoundHooks extends RunHooks {
  readonly folderId: string;
  readonly announce: (plan: Plan) => void;
  readonly note: (text: Text) => void;
}

const NOTHING_TO_DO: RoundResult = { failuresChanged: false, tasks: [] };

/** Changes nothing. While every kubelet renews its lease, it costs two requests. */
export async function observeRound(session: Session, folderId: string): Promise<RoundResult> {
  const { record } = session.store;
  if (!record.identity) return NOTHING_TO_DO;
  const stale = checkSettings(session, folderId);
  const nodes = await session.clients.kube.nodes.list();
  const excused = [...record.hosts.values()].filter((host) => mayBeDown(host, session.clients.clock.now()));
  const watched = nodes.filter((node) => !excused.some(({ name }) => name === node.name));
  if (watched.every((node) => node.ready && hasFreshLease(node)) && !hasOpenFailure(record))
    return { ...NOTHING_TO_DO, blockedReason: stale };

  const input = await observeCluster(session);
  const failuresChanged = Boolean(noteFailures(input, '').put?.length);
  if (stale !== undefined) return { failuresChanged, tasks: [], blockedReason: stale };
  const { failed, holdsBack: reason } = chooseFailover(input);
  const tasks: Task[] = [];
  if (planPodRelease(input).steps.length > 0) tasks.push('pod-release');
  if (failed) tasks.push('failover');
  return { failuresChanged, tasks, blockedReason: reason && `No failover: ${reason}` };
}

/** Returns a reason if a teammate may have applied other settings than ours. */
function checkSettings({ desired, store: { record } }: Session, folder: string): Text | undefined {
  const { failover, nodeDownPodDeletionPolicy } = desired.settings;
  const reason = checkForeignApply(record, { folder, digest: watchDigest(desired, record.lineage) });
  const mayAct = failover.enabled || nodeDownPodDeletionPolicy !== 'do-nothing';
  return mayAct && reason !== undefined ? advice`No failover and no pod release: ${reason}` : undefined;
}

/** Runs under the lock, and observes again, because an operator may have changed the cluster since the round began. */
export async function runTasks(session: Session, tasks: readonly Task[], hooks: RoundHooks): Promise<TaskOutcomes> {
  const outcomes: TaskOutcomes = new Map();
  const stale = checkSettings(session, hooks.folderId);
  if (stale !== undefined && tasks.length > 0) {
    hooks.note(stale);
    return new Map(tasks.map((task) => [task, 'blocked']));
  }
  if (tasks.length === 0) await updateFailures(session, hooks);
  for (const task of tasks) {
    // A task can take minutes, so each starts from a new observation. No machine is powered off on an old one.
    const input = await updateFailures(session, hooks);
    const outcome =
      task === 'failover'
        ? await failOver(session, input, hooks)
        : await run(session, input, planPodRelease(input), hooks);
    if (outcome) outcomes.set(task, outcome);
  }
  return outcomes;
}

/** Observes the cluster, and updates the failure records. */
async function updateFailures(session: Session, hooks: RoundHooks): Promise<GatheredInput> {
  const input = await observeCluster(session);
  // An interrupted observation has probed no host, and would make a dead host look recovered.
  hooks.stopping.throwIfAborted();
  await saveIfChanged(session.store, input.learned);
  const change = noteFailures(input, new Date(input.observed.at).toISOString());
  await saveIfChanged(session.store, change);
  for (const { name, failure } of change.put ?? []) hooks.note(`${name} is ${failure ? 'dead' : 'no longer dead'}.`);
  return { ...input, record: session.store.record };
}

async function failOver(session: Session, input: GatheredInput, hooks: RoundHooks): Promise<RunOutcome | undefined> {
  const { failed } = chooseFailover(input);
  if (!failed?.recorded) return undefined;
  const poweringOff = await run(session, input, planPowerOff(input, failed), hooks);
  hooks.stopping.throwIfAborted();
  // The host has come back.
  if (poweringOff === 'blocked') return poweringOff;
  const { plan, request } = planFailover(input, failed.recorded, poweringOff === 'done');
  const replacing = await run(session, { ...input, request }, plan, hooks);
  return poweringOff === 'done' ? (replacing ?? poweringOff) : (poweringOff ?? replacing);
}

async function run(
  session: Session,
  input: GatheredInput,
  plan: Plan,
  hooks: RoundHooks,
): Promise<RunOutcome | undefined> {
  if (plan.steps.length + plan.blocked.length === 0) return undefined;
  hooks.announce(plan);
  // The operator's powerOffCommand confirms that a machine is off. `watch` has no other consent.
  return runPlan(session, { input, plan, consents: ['machine-off'] }, hooks);
}

/** A host that was removed and replaced keeps its failure record, but that failure is closed. */
function hasOpenFailure(record: ClusterRecord): boolean {
  const hosts = [...record.hosts.values()];
  const covered = new Set(hosts.filter(({ phase }) => phase === 'joined').map(({ standsInFor }) => standsInFor));
  return hosts.some(
    ({ failure, phase, address, standsInFor }) =>
      failure && !(phase === 'tombstone' && covered.has(standsInFor ?? address)),
  );
}

async function observeCluster(session: Session): Promise<GatheredInput> {
  const { hosts, settings } = session.desired;
  const needsSpares = settings.failover.enabled && hasOpenFailure(session.store.record);
  const spares = hosts.filter(({ role }) => needsSpares && role === 'spare').map(({ address }) => address);
  const workloads = settings.nodeDownPodDeletionPolicy !== 'do-nothing';
  const input = await gatherPlanInput(session, OBSERVE_ONLY, {
    adjustScope: (scope) => ({
      ...scope,
      addresses: [...new Set([...scope.addresses, ...spares])],
      joining: new Set(spares),
      workloads,
    }),
  });
  if (input.observed.api) return input;
  throw noControlPlane(checkUnknownState(input.observed)?.message ?? input.observed.error);
}

export function noControlPlane(
  message = 'etcd has lost its quorum, and watch changes nothing until that is back.',
): OperatorError {
  return new OperatorError({ code: 'no-control-plane', message, next: advice`See: ${muster('status')}` });
}
