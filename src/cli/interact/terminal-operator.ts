import type { RunHooks } from '../../apply/run-plan.js';
import type { Operator } from '../../commands/context.js';
import type { RunEvent, RunOutcome } from '../../model/event.js';
import type { ClusterRecord } from '../../model/record.js';
import { consentsNeeded } from '../../model/step-traits.js';
import type { ClusterFolder } from '../../state/folder.js';
import { renderPlan } from '../../ui/plan.js';
import { Progress } from '../../ui/progress.js';
import { renderSummary } from '../../ui/summary.js';
import type { Invocation } from '../command.js';
import { EXIT } from '../exit.js';
import type { ConsentOptions } from '../parse/shared-flags.js';
import { requireConsent } from './consent.js';
import { LoginPrompts } from './login-prompts.js';

/** The operator as a command meets them: at a terminal, or as a script that reads its output. Runs go in the journal. */
export function terminalOperator(
  invocation: Invocation<ConsentOptions>,
  folder: ClusterFolder,
  record: ClusterRecord,
  mayChange: boolean,
): Operator {
  const { terminal, options } = invocation;
  // --yes confirms no host key, and somebody who gave it expects no question.
  const questions = terminal.canPrompt && !options.yes ? new LoginPrompts(terminal, record) : undefined;
  return {
    acceptsKey: questions?.acceptsKey,
    asksLogin: questions?.asksLogin,
    say: (text) => terminal.say(text),
    warn: (text) => terminal.warn(text),
    showPlan: (plan) => terminal.show(mayChange ? { event: 'plan', ...plan } : plan, renderPlan),
    confirm: async (plan) => {
      await requireConsent(invocation, plan);
      return consentsNeeded(plan);
    },
    supervise: async (plan, run) => {
      const began = Date.now();
      const unwatched = { stopping: new AbortController().signal, emit: () => Promise.resolve() };
      const outcome = await (plan.steps.length > 0 ? runJournalled(invocation, folder, run) : run(unwatched));
      const summary = { event: 'finished', outcome, durationMs: Date.now() - began, blocked: plan.blocked } as const;
      if (terminal.json || plan.steps.length > 0) terminal.show(summary, renderSummary);
      return outcome;
    },
  };
}

async function runJournalled(
  { terminal, header }: Invocation,
  folder: ClusterFolder,
  run: (control: RunHooks) => Promise<RunOutcome>,
): Promise<RunOutcome> {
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
    return (outcome = await run({ stopping: stopping.signal, emit }));
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    await journal.end(outcome);
    progress.close();
  }
}
