import type { Machine } from '../../../host/machine.js';
import { advice, muster, type Text } from '../../../model/advice.js';
import { messageOf, OperatorError, Refusal } from '../../../model/problem.js';
import type { HostChange, Part, PartStatus } from '../../../model/rollout.js';
import { quoteLog } from '../../../plan/rollout/config-diff.js';
import { formatDuration } from '../../../util/duration.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';

/** How long a part must serve, with no restart, before the next host is touched. */
export const SETTLE_MS = 10_000;
/** Delays the host's own rollback timer, so that muster can commit or roll back first. */
const TIMER_MARGIN_MS = 15_000;
/** A single exit can be harmless, as when a leader loses its lease. */
const CRASHES = 2;
/** How long to wait for a part that was already down before the step. */
export const RECOVERY_TIMEOUT_MS = 60_000;
const WATCH_MS = 3000;
const ROLLBACK_TIMEOUT_MS = 120_000;

export interface Gate {
  readonly parts: readonly Part[];
  /** When they must have begun to serve, by `clients.clock`. */
  readonly deadline: number;
  /** Names a systemd unit that was restarted with the parts, and has failed. */
  readonly findFailedUnit?: () => Promise<string | undefined>;
  /** What else is pending once they serve. */
  readonly also?: () => Promise<string | undefined>;
}

export interface Fault {
  readonly symptom: string;
  /** The part whose log may give the cause. */
  readonly part?: Part;
}

/** When a host is to roll back by itself, if its gate has this time limit. */
export function undoDelayFor(limitMs: number): number {
  return limitMs + SETTLE_MS + TIMER_MARGIN_MS;
}

/** Waits until the parts have served for the settling time. It ends early when one of them keeps exiting. */
export async function awaitServing(context: StepContext, gate: Gate, settleMs = SETTLE_MS): Promise<Fault | undefined> {
  const { clock } = context.clients;
  const findCrashing = countCrashes();
  let stable: { readonly processes: string; readonly since: number } | undefined;
  for (; ; await clock.sleep(1000)) {
    let fault: Fault | undefined;
    let isUp = false;
    try {
      const all = await (await connectToRead(context)).upgrader.inspectParts();
      const statuses = all.filter(({ part }) => gate.parts.includes(part));
      const crashing = findCrashing(statuses);
      if (crashing) return { part: crashing, symptom: `${crashing} keeps exiting` };
      const unit = await gate.findFailedUnit?.();
      if (unit) return { symptom: `${unit} has failed (journalctl --unit ${unit} there says why)` };
      // Blames the first part that is down, in dependency order: the kubelet, then `gate.parts`.
      const down = ['kubelet', ...gate.parts].flatMap((name) =>
        statuses.filter(({ part, serving }) => part === name && !serving),
      )[0];
      const pending = down ? describeDown(down) : await gate.also?.();
      fault = pending === undefined ? undefined : { part: down?.part, symptom: pending };
      isUp = !down;
      const processes = statuses.map(({ process }) => process).join();
      if (stable?.processes !== processes) stable = { processes, since: clock.now() };
    } catch (error) {
      fault = { symptom: messageOf(error) };
    }

    if (!isUp) stable = undefined;
    const servingSince = fault ? undefined : stable?.since;
    if (servingSince !== undefined && clock.now() - servingSince >= settleMs) return undefined;
    // Parts that began to serve in time get their whole settling time.
    if ((servingSince ?? clock.now()) > gate.deadline) return fault ?? { symptom: 'a part keeps restarting' };
    if (fault) context.progress(`waiting: ${fault.symptom}`, gate.deadline);
    else context.progress(`serving; watching it for ${formatDuration(settleMs)}`);
  }
}

/** Refuses to change a host that is already broken, since the change could then not be checked. */
export async function requireServing(context: StepContext, parts: readonly Part[]): Promise<void> {
  const fault = await awaitServing(context, { parts, deadline: context.clients.clock.now() + RECOVERY_TIMEOUT_MS }, 0);
  if (!fault) return;
  const message = `${context.host.name} was not touched: ${await explain(fault, context)}`;
  throw new Refusal({ code: 'not-fit-for-rollout', message, next: 'Repair it, and run the same command again.' });
}

/** Watches the host until other work on it has `ended`, and explains the first part that keeps exiting. */
export async function findCrash(context: StepContext, ended: AbortSignal): Promise<string | undefined> {
  const findCrashing = countCrashes();
  for (await context.clients.clock.sleep(WATCH_MS); !ended.aborted; await context.clients.clock.sleep(WATCH_MS)) {
    const part = findCrashing(await (await connectToRead(context)).upgrader.inspectParts());
    if (part) return explain({ part, symptom: `${part} kept exiting` }, context);
  }
  return undefined;
}

/** The symptom, with the part's own error under it. */
export async function explain({ symptom, part }: Fault, context: StepContext): Promise<string> {
  const read = async (name: Part): Promise<string> => (await connectToRead(context)).logs.readError(name);
  return quoteLog(symptom, part ? await read(part).catch(() => '') : '', context.session.desired);
}

export interface GuardedChange {
  readonly change: HostChange;
  /** How the host was before. */
  readonly before: readonly PartStatus[];
  /** Makes the change, and returns what must hold after it. */
  readonly act: () => Promise<Gate>;
  readonly onRolledBack?: () => Promise<void>;
  readonly next: Text;
}

/** Makes a change and commits it once the host passes the gate. Otherwise it rolls the host back, and fails. */
export async function changeOrRollBack(context: StepContext, guarded: GuardedChange): Promise<void> {
  const { change, before, act, onRolledBack, next } = guarded;
  let fault: Fault | undefined;
  try {
    fault = await awaitServing(context, await act());
    if (!fault) return await (await context.connect()).upgrader.commit(change);
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    fault = { symptom: error.message };
  }

  const { name } = context.host;
  // The rollback deletes the failed pod's log, so it is read first.
  const cause = `The change failed on ${name}: ${await explain(fault, context)}`;
  context.progress(`rolling back: ${fault.symptom.split('\n')[0]}`);
  try {
    await (await context.connect()).upgrader.rollBack(change, context.log);
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    const byItself = change === 'configuration' ? ' It will also try to roll back by itself.' : '';
    const message = `${cause}\n${name} could not be rolled back from here.${byItself} ${error.message}`;
    throw new OperatorError({
      code: 'rollback-failed',
      message,
      next: advice`Check it with: ${muster('status')}`,
    });
  }
  await onRolledBack?.();
  const message = `${cause}\n${name} was rolled back${await describeAfterRollback(before, context)}. The rollout stops here.`;
  throw new OperatorError({ code: 'rolled-back', message, next });
}

async function describeAfterRollback(before: readonly PartStatus[], context: StepContext): Promise<string> {
  const parts = before.filter(({ serving }) => serving).map(({ part }) => part);
  const left = await awaitServing(context, { parts, deadline: context.clients.clock.now() + ROLLBACK_TIMEOUT_MS }, 0);
  if (left) return `, but ${left.symptom}`;
  const down = before.filter(({ serving }) => !serving).map(({ part }) => part);
  return down.length === 0 ? ', and serves again' : ` to how it was, when ${formatList(down)} did not serve either`;
}

/**
 * Skips the identity check, because it only reads and is called every second. It reconnects after a lost connection.
 */
function connectToRead({ clients, session, host }: StepContext): Promise<Machine> {
  return clients.connect(session.targets.of(host.address));
}

function describeDown({ part, process }: PartStatus): string {
  return `${part} ${process === undefined ? 'is not running' : 'fails its health check'}`;
}

/** Returns a function that takes each new status of the parts, and names a part that is down after too many exits. */
function countCrashes(): (statuses: readonly PartStatus[]) => Part | undefined {
  const seen = new Map<Part, { readonly restarts: number; readonly crashes: number }>();
  return (statuses) => {
    const isDown = (name: Part): boolean => statuses.some(({ part, serving }) => part === name && !serving);
    for (const { part, restarts } of statuses) {
      const last = seen.get(part) ?? { restarts, crashes: 0 };
      // Exits do not count while the part that this one depends on is down.
      const needs = part === 'kube-apiserver' ? 'etcd' : 'kube-apiserver';
      const isExcused = part !== 'kubelet' && part !== 'etcd' && isDown(needs);
      seen.set(part, { restarts, crashes: isExcused ? 0 : last.crashes + Number(restarts > last.restarts) });
    }
    return statuses.find(({ part, serving }) => !serving && (seen.get(part)?.crashes ?? 0) >= CRASHES)?.part;
  };
}
