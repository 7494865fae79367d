import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import type { StepContext } from '../../step-context.js';

/** Records the operator's confirmation, unless the host has renewed its lease since the plan was made. */
export async function confirmLoss(
  { grounds, leaseStamp }: StepOf<'confirm-loss'>,
  context: StepContext,
): Promise<void> {
  const stamp = leaseStamp && (await context.node())?.lease?.stamp;
  if (stamp !== undefined && stamp !== leaseStamp) {
    throw new Refusal({
      code: 'alive',
      message: `${context.host.name} has renewed its lease since the plan was made, so it is alive.`,
      next: 'Run the same command again, which will treat it as a live host.',
    });
  }
  const { host, record, session } = context;
  // A recovery ends if the master that it recovers from is lost.
  const fields = record.recovery?.from === host.address ? { recovery: undefined } : undefined;
  await session.store.change({ fields, put: [{ ...host, phase: 'forcing', grounds }] });
}
