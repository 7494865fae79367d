import { carryOut, remember } from '../apply/carry-out.js';
import type { Survey } from '../apply/survey.js';
import type { RunEvent, RunOutcome } from '../model/event.js';
import type { Plan } from '../model/step.js';
import { renderPlan } from '../ui/plan.js';
import { Progress } from '../ui/progress.js';
import { renderSummary } from '../ui/summary.js';
import { requireConsent } from './consent.js';
import { EXIT, exitOfDryRun, type Exit } from './exit.js';
import type { Workspace } from './workspace.js';

interface Proposal {
  readonly survey: Survey;
  readonly plan: Plan;
  /** What the command itself records or edits, after the consent and before the first step. */
  readonly commit?: () => Promise<void>;
}

/** Shows the plan, asks, and runs it. */
export async function propose(workspace: Workspace, proposal: Proposal): Promise<Exit> {
  const { terminal, known, session, mayChange } = workspace;
  const { survey, commit } = proposal;
  const plan = { ...proposal.plan, warnings: [...known.warnings, ...proposal.plan.warnings] };
  terminal.show(mayChange ? { event: 'plan', ...plan } : plan, renderPlan);
  if (!mayChange) return exitOfDryRun(plan, workspace.options.detailedExitcode);
  if (plan.steps.length > 0) await requireConsent(workspace, plan);

  await session.team?.prepareFor(plan, survey.live);
  await remember(session, survey.learned);
  await commit?.();
  const began = Date.now();
  const outcome =
    plan.steps.length > 0
      ? await runJournalled(workspace, survey, plan)
      : await carryOut(session, survey, plan, {
          stopping: new AbortController().signal,
          emit: () => Promise.resolve(),
        });
  const summary = { event: 'finished', outcome, durationMs: Date.now() - began, blocked: plan.blocked } as const;
  if (terminal.json || plan.steps.length > 0) terminal.show(summary, renderSummary);
  return outcome;
}

async function runJournalled(workspace: Workspace, survey: Survey, plan: Plan): Promise<RunOutcome> {
  const { terminal, folder, header, session } = workspace;
  const [journal, progress] = await Promise.all([folder.beginJournal(header), Progress.open(terminal)]);
  const emit = async (event: RunEvent): Promise<void> => {
    await journal.write(event);
    progress.show(event);
  };

  const stopping = new AbortController();
  const interrupt = (): void => {
    if (stopping.signal.aborted) {
      progress.close();
      terminal.warn('Stopped at once. Run the same command again to finish.');
      process.exit(EXIT.interrupted);
    }
    stopping.abort();
    progress.show({
      event: 'warning',
      text: 'Stopping: running steps finish, and no more start. Ctrl-C again stops at once.',
    });
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);

  terminal.gap();
  let outcome: RunOutcome = 'failed';
  try {
    return (outcome = await carryOut(session, survey, plan, { stopping: stopping.signal, emit }));
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    await journal.end(outcome);
    progress.close();
  }
}
