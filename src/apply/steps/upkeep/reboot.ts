import { SHUTDOWN_MS } from '../../../host/power.js';
import { advice, muster } from '../../../model/advice.js';
import { isInMaintenance } from '../../../model/downtime.js';
import { isNodeUp } from '../../../model/observed.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import type { BegunReboot } from '../../../model/upkeep.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { cannotTell } from '../../../plan/upkeep/reboot-choice.js';
import { formatList } from '../../../util/words.js';
import { RESTART_TIMEOUT_MS } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import type { StepContext } from '../../step-context.js';
import { runUserScript } from '../../user-script.js';
import { handOverLeadership } from '../etcd/member-remove.js';
import { returnToService } from '../remove/cordon.js';
import { awaitNewBoot, listReadyDaemonSets } from './await-host.js';

/** After the only master's reboot, the other kubelets need a while to report again. */
const STABLE_TIMEOUT_MS = 120_000;

/** Refuses if a host has gone down since the plan, as one may some time after its own reboot. */
export async function checkHealth({ down }: StepOf<'check-health'>, context: StepContext): Promise<void> {
  const fault = await context.poll(STABLE_TIMEOUT_MS, async () => {
    const nodes = new Map((await context.clients.kube.nodes.list()).map((node) => [node.name, node]));
    const lost = [...context.record.hosts.values()]
      .filter((host) => host.phase === 'joined' && !down.includes(host.address) && !isInMaintenance(host))
      // Those are the others of its batch.
      .filter(({ cordonedFor, name }) => cordonedFor !== 'reboot' && !isNodeUp(nodes.get(name)));
    const names = formatList(lost.map(({ name }) => name));
    return lost.length === 0 ? undefined : `${names} ${lost.length === 1 ? 'has' : 'have'} gone down`;
  });
  if (fault === undefined) return;
  const message = `${context.host.name} was not touched, because ${fault}.`;
  const next = advice`See why with ${muster('status')}, and then run the same command again.`;
  throw new Refusal({ code: 'not-fit-for-rollout', message, next });
}

export function runCommand({ timeoutMs }: StepOf<'run-command'>, context: StepContext): Promise<void> {
  const { request, host } = context;
  if (request.kind !== 'in-place' || request.command === undefined) throw new Error('The request has no command.');
  const next = advice`${host.name} stays cordoned, and was not rebooted. Fix the cause, and run this again. To call the reboot off, run: ${muster('abort')}`;
  const onFailure = { code: 'command-failed', next } as const;
  return runUserScript({ what: 'the command', text: request.command, timeoutMs, role: host.role, onFailure }, context);
}

export async function reboot({ timeoutMs, ifRequired }: StepOf<'reboot'>, context: StepContext): Promise<void> {
  const { clients, session } = context;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const boot = await machine.power.inspectBoot(ifRequired);
  if (ifRequired && boot.isRebootRequired === undefined) throw new Refusal(cannotTell(context.host.name));
  if (ifRequired && !boot.isRebootRequired)
    return context.warn(`${context.host.name} asks for no reboot, and got none.`);

  const { bootId = boot.id, daemonSets = await listReadyDaemonSets(context) } = context.host.reboot?.begun ?? {};
  await recordBegun({ bootId, daemonSets, until: clients.clock.now() + timeoutMs + RESTART_TIMEOUT_MS }, context);
  // A teammate's watch, or their run that resumes this one, must know even if this one is killed now.
  await session.coordinator.share();
  if (context.host.etcdDataDir !== undefined) await leaveLeadership(context);
  await requireNoOutage(context);

  context.announce('shutting down', SHUTDOWN_MS);
  let failure: OperatorError | undefined;
  try {
    await machine.power.reboot(bootId, context.log);
  } catch (error) {
    // The shutdown itself can end the job or the connection, so only the host's next answer tells.
    if (!(error instanceof OperatorError)) throw error;
    failure = error;
  }
  if (context.host.role === 'master') for (const client of [clients.kube, clients.etcd]) client.reroute();
  await awaitNewBoot(bootId, timeoutMs, context, failure);
}

/** A cordon that other work has made stays for that work. */
export async function cancelReboot(context: StepContext): Promise<void> {
  if (context.host.cordonedFor === 'reboot') await returnToService(context, { reboot: undefined });
  else await context.update({ reboot: undefined });
}

function recordBegun(begun: BegunReboot, context: StepContext): Promise<void> {
  const { reboot: due, name } = context.host;
  if (!due) throw new Error(`No reboot of ${name} is on record.`);
  return context.update({ reboot: { ...due, begun } });
}

async function leaveLeadership(context: StepContext): Promise<void> {
  const { members } = await context.clients.etcd.observe();
  const own = ownMember(context.host, members);
  if (own) await handOverLeadership(own.id, members, context);
}
