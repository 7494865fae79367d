import type { RunEvent, RunOutcome } from '../model/event.js';
import { messageOf, problemOf } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { PartStatus } from '../model/rollout.js';
import { SshError } from '../model/shell.js';
import { type Consent, traitsOf } from '../model/step-traits.js';
import type { Plan, Step } from '../model/step.js';
import type { GatheredInput } from '../plan/build-input.js';
import { saveIfChanged } from '../session/record-store.js';
import type { Session } from '../session/session.js';
import type { Backup } from '../state/backup.js';
import { InFlight } from '../util/in-flight.js';
import { enforceTraits } from './enforce-traits.js';
import { executeSteps } from './executor.js';
import { JoinCredentialIssuer } from './join-credentials.js';
import type { Lenders } from './lenders.js';
import { StepContext } from './step-context.js';
import { runStep } from './steps/index.js';
import type { Turn } from './turn.js';

export interface RunHooks {
  readonly stopping: AbortSignal;
  readonly emit: (event: RunEvent) => Promise<void>;
}

/** A plan that the operator has confirmed, with all that running it needs. */
export interface ConfirmedPlan {
  readonly input: GatheredInput;
  readonly plan: Plan;
  readonly consents: readonly Consent[];
  /** The backup that a restore uploads. The plan holds only its hash. */
  readonly backup?: Backup;
}

export async function runPlan(
  given: Session,
  { input, plan, consents, backup }: ConfirmedPlan,
  hooks: RunHooks,
): Promise<RunOutcome> {
  const session = { ...given, desired: input.desired };
  const issuer = new JoinCredentialIssuer(session);
  // An error here can be dropped: the next start or end of a step is awaited, and fails on the same journal.
  const report = (event: RunEvent): void => void hooks.emit(event).catch(() => undefined);
  const shared = {
    session,
    request: input.request,
    observed: input.observed.hosts,
    statesOutage: plan.outage === true,
    issuer,
    lenders: new Map<string, Lenders>(),
    peerLooks: new InFlight<PartStatus[]>(),
    backup,
    report,
  };
  const run = (step: Step, turn: Turn): Promise<void> =>
    session.coordinator.runLocked(step, async () => {
      const context = new StepContext(shared, step, turn);
      await enforceTraits(step, consents, context);
      await runStep(step, context);
    });

  await session.coordinator.prepareFor(plan, input.observed);
  const outcomes = await executeSteps(plan.steps, {
    ...hooks,
    clock: session.clients.clock,
    parallel: session.parallel,
    run,
    maySkip: (step, error) => isOptional(step, session.store.record) && isHostLost(error),
  });

  if (session.store.record.identity && (input.observed.api || outcomes.includes('done'))) {
    await finishRun(session, issuer).catch((error) => {
      const left = session.store.record.issued
        ? 'The join tokens were not deleted, and stay valid for two hours or until the next run'
        : 'The kubeconfig on record was not refreshed';
      report({ event: 'warning', text: `${left}: ${messageOf(error)}` });
    });
  }

  if (hooks.stopping.aborted && outcomes.some((outcome) => outcome !== 'done')) return 'interrupted';
  if (outcomes.includes('failed')) return 'failed';
  return outcomes.includes('blocked') || plan.blocked.length > 0 ? 'blocked' : 'done';
}

async function finishRun(session: Session, issuer: JoinCredentialIssuer): Promise<void> {
  await issuer.revoke();
  const { kubeconfig } = await session.clients.kube.access();
  await saveIfChanged(session.store, { fields: { kubeconfig } });
}

function isOptional(step: Step, { hosts }: ClusterRecord): boolean {
  return traitsOf(step).optionalOnWorker === true && hosts.get(step.host)?.role === 'node';
}

function isHostLost(error: unknown): boolean {
  return error instanceof SshError || problemOf(error).code === 'another-machine';
}
