import type { CommandResult } from '../../commands/context.js';
import type { Invocation } from '../command.js';
import { dryRunExit, type Exit } from '../exit.js';
import type { ChangeOptions } from '../parse/shared-flags.js';
import type { OpenCluster, OpenOptions } from './open-cluster.js';

// Every command's definition imports this file, so it loads the rest only when a command runs.

/** Runs a command that changes no host. It takes no lock, so it works during another run. */
export async function withReadOnlyCluster(
  invocation: Invocation<ChangeOptions>,
  command: (context: OpenCluster) => Promise<Exit>,
  options: OpenOptions = {},
): Promise<Exit> {
  const { withOpenCluster } = await import('./open-cluster.js');
  return withOpenCluster(invocation, { ...options, mayChange: false }, command);
}

/** Runs a command that has a plan: under the lock, unless it is a dry run. */
export async function changeCluster(
  invocation: Invocation<ChangeOptions>,
  command: (context: OpenCluster) => Promise<CommandResult>,
  options: OpenOptions = {},
): Promise<Exit> {
  const { dryRun, detailedExitcode } = invocation.options;
  const { withOpenCluster } = await import('./open-cluster.js');
  return withOpenCluster(invocation, { ...options, mayChange: !dryRun }, async (context) => {
    const { plan, outcome } = await command(context);
    return outcome ?? dryRunExit(plan, detailedExitcode);
  });
}
