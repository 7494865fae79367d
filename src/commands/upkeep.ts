import { isRebootDue } from '../model/downtime.js';
import { isLoggedIn, type ObserveScope } from '../model/observed.js';
import type { PlanRequest } from '../model/plan-request.js';
import { DEFAULT_BOOT_TIMEOUT_MS, DEFAULT_RUN_TIMEOUT_MS } from '../model/upkeep.js';
import { observeBoots } from '../observe/boots.js';
import type { GatheredInput } from '../plan/build-input.js';
import { planMaintenance, planMaintenanceEnd } from '../plan/upkeep/maintenance.js';
import { chooseReboots, recordReboots } from '../plan/upkeep/reboot-choice.js';
import { planReboot } from '../plan/upkeep/reboot.js';
import { saveIfChanged } from '../session/record-store.js';
import { pollUntilDone } from '../util/clock.js';
import { formatDuration } from '../util/duration.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { resolveHosts } from './resolve-host.js';

export interface RebootOptions {
  readonly run?: string;
  readonly runTimeout?: number;
  readonly ifRequired?: boolean;
  readonly bootTimeout?: number;
  readonly maxUnavailable?: number;
}

export async function beginMaintenance(context: CommandContext, names: readonly string[]): Promise<CommandResult> {
  const hosts = resolveHosts(names, context.cluster);
  const input = await observeForDrains(context, { kind: 'in-place', hosts, author: context.author });
  return confirmAndRun(context, { input, plan: planMaintenance(input, hosts) });
}

export async function endMaintenance(context: CommandContext, names: readonly string[]): Promise<CommandResult> {
  const hosts = resolveHosts(names, context.cluster);
  const input = await observeCluster(context, { kind: 'in-place', hosts });
  return confirmAndRun(context, { input, plan: planMaintenanceEnd(input, hosts) });
}

/** Without `names`, it takes every host. */
export async function rebootNodes(
  context: CommandContext,
  names: readonly string[],
  { run, runTimeout = DEFAULT_RUN_TIMEOUT_MS, ifRequired = false, bootTimeout, maxUnavailable }: RebootOptions = {},
): Promise<CommandResult> {
  const { clients, targets, store } = context.session;
  const named = resolveHosts(names, context.cluster);
  const request = { kind: 'in-place', hosts: named, command: run } as const;
  let seen = await observeForDrains(context, request);
  if (!seen.observed.api && (await awaitRebootingMaster(context))) seen = await observeForDrains(context, request);

  const choice = chooseReboots(seen.record, named);
  const reachable = choice.hosts.filter((address) => isLoggedIn(seen.observed.hosts.get(address)));
  const boots = await observeBoots(clients, targets, reachable, ifRequired);
  const input = { ...seen, observed: { ...seen.observed, boots } };
  const plan = planReboot(input, {
    choice,
    ifRequired,
    bootTimeoutMs: bootTimeout ?? DEFAULT_BOOT_TIMEOUT_MS,
    runTimeoutMs: run === undefined ? undefined : runTimeout,
    maxUnavailable,
  });
  const author = { ...context.author, at: new Date(input.observed.at).toISOString() };
  const commit = (): Promise<void> => saveIfChanged(store, recordReboots(choice, plan, store.record, author));
  return confirmAndRun(context, { input, plan, commit });
}

function observeForDrains(context: CommandContext, request: PlanRequest): Promise<GatheredInput> {
  const adjustScope = (scope: ObserveScope): ObserveScope => ({ ...scope, workloads: true, apiServers: true });
  return observeCluster(context, request, { adjustScope });
}

/** A run that was killed may have left the API down with its master. Returns whether that has come back. */
async function awaitRebootingMaster({ session, operator, mayChange }: CommandContext): Promise<boolean> {
  const { clients, store } = session;
  const timeLeft = (until = 0): number => until - clients.clock.now();
  const master = [...store.record.hosts.values()]
    .filter(isRebootDue)
    .find(({ role, reboot }) => role === 'master' && timeLeft(reboot.begun?.until) > 0);
  if (!master || !mayChange) return false;
  const timeoutMs = timeLeft(master.reboot.begun?.until);
  operator.warn(
    `The API is down while ${master.name} reboots. Waiting for it, for ${formatDuration(timeoutMs)} at most.`,
  );
  const isDown = async (): Promise<true | undefined> => !(await clients.isApiReady(master.address)) || undefined;
  return !(await pollUntilDone(clients.clock, timeoutMs, isDown));
}
