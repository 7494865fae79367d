import type { RunHooks } from '../../apply/run-plan.js';
import type { Operator } from '../../commands/context.js';
import type { RunEvent, RunOutcome } from '../../model/event.js';
import type { ClusterRecord } from '../../model/record.js';
import { consentsNeeded } from '../../model/step-traits.js';
import type { Plan } from '../../model/step.js';
import type { ClusterFolder } from '../../state/folder.js';
import { renderPlan } from '../../ui/plan.js';
import { Progress } from '../../ui/progress.js';
import { timeWaited } from '../../ui/prompt.js';
import { type FailedStep, renderSummary } from '../../ui/summary.js';
import type { Invocation } from '../command.js';
import { EXIT } from '../exit.js';
import type { ConsentOptions } from '../parse/shared-flags.js';
import { requireConsent } from './consent.js';
import { onInterrupt } from './interrupt.js';
import { LoginPrompts } from './login-prompts.js';

type Run = (hooks: RunHooks) => Promise<RunOutcome>;

/** The operator at a terminal, or a script that reads the output. Each run is written to the journal. */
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
    supervise: (plan, run) => supervise(invocation, folder, plan, run),
  };
}

async function supervise(invocation: Invocation, folder: ClusterFolder, plan: Plan, run: Run): Promise<RunOutcome> {
  const { terminal } = invocation;
  const began = Date.now();
  const failures: FailedStep[] = [];
  const onEvent = (event: RunEvent): void => {
    if (event.event === 'step-finished' && event.outcome === 'failed') failures.push(event);
  };
  const outcome = await (plan.steps.length > 0
    ? runJournalled(invocation, folder, run, onEvent)
    : run({ stopping: new AbortController().signal, emit: () => Promise.resolve() }));
  const summary = {
    event: 'finished',
    outcome,
    durationMs: Date.now() - began,
    waitedMs: timeWaited(),
    blocked: plan.blocked,
  } as const;
  if (terminal.json || plan.steps.length > 0)
    terminal.show(summary, (safe, paint, width) =>
      renderSummary({ ...safe, failures: terminal.prepare(failures) }, paint, width),
    );
  return outcome;
}

async function runJournalled(
  { terminal, header }: Invocation,
  folder: ClusterFolder,
  run: Run,
  onEvent: (event: RunEvent) => void,
): Promise<RunOutcome> {
  const [journal, progress] = await Promise.all([folder.beginJournal(header), Progress.open(terminal)]);
  // The operator still learns how a step ended when the journal cannot be written.
  const emit = (event: RunEvent): Promise<void> =>
    journal.write(event).finally(() => {
      onEvent(event);
      progress.show(event);
    });

  const stopping = new AbortController();
  const stop = (): void => {
    stopping.abort();
    const text = 'Stopping: running steps finish, and no more start. Ctrl-C again stops at once.';
    progress.show({ event: 'warning', text });
  };
  const stopListening = onInterrupt(stop, () => {
    progress.close();
    terminal.warn('Stopped at once. Run the same command again to finish.');
    process.exit(EXIT.interrupted);
  });

  terminal.gap();
  let outcome: RunOutcome = 'failed';
  try {
    return (outcome = await run({ stopping: stopping.signal, emit }));
  } finally {
    stopListening();
    await journal.end(outcome).finally(() => progress.close());
  }
}
