import { pollUntilDone } from '../../../util/clock.js';
import type { StepContext } from '../../step-context.js';

const RETRY_MS = 15_000;

export async function takeSnapshot(context: StepContext): Promise<void> {
  const { etcd, clock } = context.clients;
  const failure = await pollUntilDone(clock, RETRY_MS, async () => {
    try {
      context.progress(`saved as ${await context.session.saveSnapshot()}`);
      return undefined;
    } catch (error) {
      etcd.reroute();
      return error as Error;
    }
  });
  if (failure) throw failure;
}
