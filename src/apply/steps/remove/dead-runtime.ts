import type { Machine } from '../../../host/machine.js';
import { advice, muster } from '../../../model/advice.js';
import type { ObservedNode } from '../../../model/observed.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import { SshError } from '../../../model/shell.js';
import type { StepOf } from '../../../model/step.js';
import type { Pod } from '../../../model/workload.js';
import type { StepContext } from '../../step-context.js';
import { deleteStoppedPods } from './stopped-pods.js';

export interface DeadRuntime {
  readonly evidence: string;
  /** Absent if we cannot log in to the recorded machine. */
  readonly machine?: Machine;
}

const RECHECK_MS = 10_000;
const LONGEST_GRACE_SECONDS = 30;

/** Checks a draining host's container runtime. It asks the host, because the Node shows a dead one a minute late. */
export class RuntimeCheck {
  wasDead = false;
  private login?: Promise<Machine | undefined>;
  private hasAnswered = false;
  private socket?: string;
  private checkedAt = -Infinity;

  constructor(
    private readonly step: StepOf<'drain'>,
    private readonly context: StepContext,
  ) {}

  async findDead(node: ObservedNode): Promise<DeadRuntime | undefined> {
    const { clock } = this.context.clients;
    const machine = await (this.login ??= this.unlessFailing(this.context.connect()));
    if (machine && clock.now() - this.checkedAt >= RECHECK_MS) {
      this.socket = await this.unlessFailing(machine.runtime.findDeadSocket());
      this.checkedAt = clock.now();
    }
    if (this.socket === undefined && !node.lacksRuntime) return undefined;

    const evidence = this.socket ? `nothing listens on ${this.socket}` : 'its kubelet gets no answer from it';
    if (this.step.forced && !this.wasDead) {
      const outcome = machine
        ? "muster stops its pods' processes itself"
        : 'without a login there, its pods may run on';
      this.context.warn(`The container runtime on ${node.name} is down (${evidence}): ${outcome}.`);
    }
    this.wasDead = true;
    return { evidence, machine };
  }

  /** A drain needs only the API, so it goes on without the host's answer. */
  private async unlessFailing<Result>(work: Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await work;
      this.hasAnswered = true;
      return result;
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      this.context.log(`The container runtime was not checked: ${error.message}`);
      if (error instanceof SshError && this.hasAnswered) {
        const outcome = 'If it is dead, the drain goes on when its lease has run out.';
        this.context.warn(`${this.context.host.name} has stopped answering. ${outcome}`);
      }
      this.hasAnswered = false;
      return undefined;
    }
  }
}

export function runtimeIsDown({ evidence }: DeadRuntime, { stays }: StepOf<'drain'>, { host }: StepContext): Refusal {
  const force = advice`\nOr have muster stop the pods' processes itself: ${muster('node remove', host.address, '--force')}`;
  return new Refusal({
    code: 'runtime-down',
    message: `The container runtime on ${host.name} is down (${evidence}), so no pod there can end. It stays cordoned${stays ? '' : ' and unwiped'}.`,
    next: advice`Start the runtime, and run this again.${stays ? '' : force}`,
  });
}

/** Stops evicted pods when their kubelet cannot. A pod is deleted only after its processes have ended. */
export async function stopWithoutRuntime(
  { machine }: DeadRuntime,
  evicted: readonly Pod[],
  context: StepContext,
): Promise<void> {
  if (!machine || evicted.length === 0) return;
  const graceSeconds = Math.min(Math.max(...evicted.map((pod) => pod.graceSeconds ?? 0)), LONGEST_GRACE_SECONDS);
  await machine.runtime.stopPods(
    evicted.map(({ uid }) => uid),
    graceSeconds,
  );
  // A pod that a webhook protects now is deleted later, with the Node.
  await deleteStoppedPods(evicted, context);
}
