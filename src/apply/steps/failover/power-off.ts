import { advice, muster } from '../../../model/advice.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import { hasRenewedWithin } from '../../../plan/failover/failover.js';
import { formatDuration } from '../../../util/duration.js';
import type { StepContext } from '../../step-context.js';

const COMMAND_MS = 120_000;

/** Runs the operator's command on this machine. The host is passed in the environment, so it is never read as code. */
export async function powerOff(context: StepContext): Promise<void> {
  const { address, name, nodeAddress, role, failure } = context.host;
  const { periodMs, powerOffCommand } = context.session.desired.settings.failover;
  const node = await context.node();
  if (hasRenewedWithin(node, periodMs)) {
    const message = `${name} renewed its lease ${formatDuration(node?.lease?.ageMs ?? 0)} ago, and was not switched off.`;
    throw new Refusal({ code: 'alive', message, next: advice`Check it with: ${muster('status')}` });
  }
  const env = {
    MUSTER_CLUSTER: context.record.name,
    MUSTER_HOST: address,
    MUSTER_NODE_NAME: name,
    MUSTER_NODE_ADDRESS: nodeAddress,
    MUSTER_ROLE: role,
  };
  const failed = await context.clients.runLocally(powerOffCommand, env, COMMAND_MS);
  if (failed !== undefined) {
    throw new OperatorError({
      code: 'power-off-failed',
      message: `failover.powerOffCommand ${failed} for ${name}, so it keeps its Node and its volumes.`,
      next: advice`Fix the command. Or switch the machine off yourself, and run: ${muster('node remove', address, '--force')}`,
    });
  }
  await context.update({ failure: failure && { ...failure, poweredOff: true } });
}
