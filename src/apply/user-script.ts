import { advice, muster, type Text } from '../model/advice.js';
import type { ProblemCode } from '../model/problem-code.js';
import { OperatorError } from '../model/problem.js';
import type { NodeRole } from '../model/record.js';
import { requireNoOutage } from './enforce-traits.js';
import type { StepContext } from './step-context.js';

export interface UserScript {
  /** Names it in progress and errors, which never show its text. */
  readonly what: string;
  readonly text: string;
  readonly timeoutMs: number;
  readonly role: NodeRole;
  readonly env?: Readonly<Record<string, string>>;
  readonly onFailure: { readonly code: ProblemCode; readonly next: Text };
}

/** Runs a hook, or the command of `node reboot --run`, as root. What it prints goes to the journal. */
export async function runUserScript(script: UserScript, context: StepContext): Promise<void> {
  const { what, text, timeoutMs, role, env, onFailure } = script;
  const { host, name } = context.label;
  const { desired } = context.session;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  await requireNoOutage(context);
  const variables = {
    ...(desired.hosts.find(({ address }) => address === host) ?? desired).env,
    MUSTER_CLUSTER: context.record.name,
    MUSTER_HOST: host,
    MUSTER_NODE_NAME: name,
    MUSTER_ROLE: role,
    ...env,
  };
  context.announce(`running ${what}`, timeoutMs);
  try {
    await machine.runUserScript(
      what.replace(/^./, (first) => first.toUpperCase()),
      text,
      variables,
      timeoutMs,
      context.log,
    );
  } catch (error) {
    if (!(error instanceof OperatorError) || error.problem.code !== 'command-failed') throw error;
    const next = advice`${onFailure.next}\nFor all that it printed, run: ${muster('history', '--host', host)}`;
    throw new OperatorError({ code: onFailure.code, message: error.message, next }, { cause: error });
  }
}
