import type { RunEvent, RunOutcome } from '../model/event.js';
import { messageOf, problemOf } from '../model/problem.js';
import type { ClusterRecord, RecordChange, RecordFields } from '../model/record.js';
import { SshError } from '../model/shell.js';
import { type Consent, traitsOf } from '../model/step-traits.js';
import type { Plan, Step } from '../model/step.js';
import type { GatheredInput } from '../plan/build-input.js';
import type { Session } from '../session/session.js';
import { isSameJson } from '../util/equal.js';
import { enforceTraits } from './enforce-traits.js';
import { executeSteps } from './executor.js';
import { JoinCredentialIssuer } from './join-credentials.js';
import { StepContext } from './step-context.js';
import { runStep } from './steps/index.js';

export interface RunHooks {
  readonly stopping: AbortSignal;
  readonly emit: (event: RunEvent) => Promise<void>;
}

/** Saves a change, unless none of it is news. A run that finds nothing to do then leaves the serial alone. */
export async function saveIfChanged({ store }: Session, change: RecordChange): Promise<void> {
  const news = Object.entries(change.fields ?? {}).filter(
    ([key, value]) => !isSameJson(value, store.record[key as keyof RecordFields]),
  );
  if (news.length > 0 || change.put?.length) await store.change({ ...change, fields: Object.fromEntries(news) });
}

/** Runs a plan that the operator has agreed to. */
export async function runPlan(
  given: Session,
  input: GatheredInput,
  plan: Plan,
  consents: readonly Consent[],
  control: RunHooks,
): Promise<RunOutcome> {
  const session = { ...given, desired: input.desired };
  const issuer = new JoinCredentialIssuer(session);
  // A journal that cannot be written fails the next start or finish of a step, which is waited for.
  const tell = (event: RunEvent): void => void control.emit(event).catch(() => undefined);
  const shared = { session, request: input.request, observed: input.observed.hosts, issuer, tell };
  const run = async (step: Step): Promise<void> => {
    const context = new StepContext(shared, step);
    await session.coordinator?.assertLockHeld(step);
    await enforceTraits(step, plan, consents, context);
    await runStep(step, context);
  };

  await session.coordinator?.prepareFor(plan, input.observed);
  const outcomes = await executeSteps(plan.steps, {
    ...control,
    clock: session.clients.clock,
    parallel: session.parallel,
    run,
    maySkip: (step, error) => isOptional(step, session.store.record) && isHostLost(error),
  });

  if (session.store.record.identity && (input.observed.api || outcomes.includes('done'))) {
    await finishRun(session, issuer).catch((error) => {
      const left = session.store.record.issued
        ? 'The join tokens are still there, for two hours or until the next run'
        : 'The kubeconfig on record was not refreshed';
      tell({ event: 'warning', text: `${left}: ${messageOf(error)}` });
    });
  }

  if (control.stopping.aborted && outcomes.some((outcome) => outcome !== 'done')) return 'interrupted';
  if (outcomes.includes('failed')) return 'failed';
  return outcomes.includes('blocked') || plan.blocked.length > 0 ? 'blocked' : 'done';
}

async function finishRun(session: Session, issuer: JoinCredentialIssuer): Promise<void> {
  await issuer.revoke();
  const { kubeconfig } = await session.clients.kube.access();
  await saveIfChanged(session, { fields: { kubeconfig } });
}

function isOptional(step: Step, { hosts }: ClusterRecord): boolean {
  return traitsOf(step).optionalOnWorker === true && hosts.get(step.host)?.role === 'node';
}

function isHostLost(error: unknown): boolean {
  return error instanceof SshError || problemOf(error).code === 'another-machine';
}
