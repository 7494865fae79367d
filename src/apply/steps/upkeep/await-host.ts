import { advice, muster } from '../../../model/advice.js';
import { isNodeUp } from '../../../model/observed.js';
import { OperatorError } from '../../../model/problem.js';
import { CONTROL_PLANE_PARTS } from '../../../model/rollout.js';
import { SshError } from '../../../model/shell.js';
import type { StepOf } from '../../../model/step.js';
import { fullName } from '../../../model/workload.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { formatDuration } from '../../../util/duration.js';
import { formatList } from '../../../util/words.js';
import { RESTART_TIMEOUT_MS } from '../../checks.js';
import type { StepContext } from '../../step-context.js';
import { awaitServing, explain } from '../rollout/health-gate.js';

/** Waits until the host has rebooted, if it was told to, and serves as it did before. */
export async function awaitHost({ timeoutMs }: StepOf<'await-host'>, context: StepContext): Promise<void> {
  const { name, address, reboot } = context.host;
  if (reboot?.begun) await awaitNewBoot(reboot.begun.bootId, timeoutMs, context, notRebooted(name));
  const boot = await (await context.connect()).power.inspectBoot();
  const fault = await awaitServing(context, {
    parts: ['kubelet', ...CONTROL_PLANE_PARTS],
    deadline: context.clients.clock.now() + RESTART_TIMEOUT_MS,
    also: async () =>
      (await findNodeFault(boot.id, context)) ?? (await findMasterFault(context)) ?? findLateDaemonSets(context),
  });
  if (!fault) return;
  throw new OperatorError({
    code: 'not-back',
    message: `${name} is up, but does not serve: ${await explain(fault, context)}\nIt stays cordoned, and no other host is rebooted.`,
    next: advice`Find the cause with ${muster('status')} or ${muster('logs', address)}. Then run the same command again.`,
  });
}

/** `ifRunningOn` is thrown as soon as the host is seen to go on with its old boot. */
export async function awaitNewBoot(
  oldId: string,
  timeoutMs: number,
  context: StepContext,
  ifRunningOn?: OperatorError,
): Promise<void> {
  const { clients, session, host } = context;
  let silence: SshError | undefined;
  const pending = await context.poll(timeoutMs, async () => {
    let boot;
    try {
      boot = await (await clients.connect(session.targets.of(host.address))).power.inspectBoot();
    } catch (error) {
      // A host that is starting or stopping may refuse a login, or end a command. Another host key is no such phase.
      if (!(error instanceof OperatorError) || error.problem.code === 'host-key-changed') throw error;
      silence = error instanceof SshError ? error : undefined;
      return 'waiting for it to boot';
    }
    silence = undefined;
    if (boot.id !== oldId) return undefined;
    if (ifRunningOn && !boot.isEnding) throw ifRunningOn;
    return 'waiting for it to go down';
  });
  if (pending === undefined) return;
  const seen = silence?.message ?? 'It has not gone down.';
  throw new OperatorError({
    code: 'not-back',
    message: `${host.name} has not rebooted in ${formatDuration(timeoutMs)}. ${seen}\nIt stays cordoned, and no other host is rebooted.`,
    next: advice`Look at its console, and then run the same command again. If it is gone for good, first run: ${muster('node remove', host.address, '--force')}`,
  });
}

export async function listReadyDaemonSets({ clients, host }: StepContext): Promise<string[]> {
  const pods = await clients.kube.pods.list(host.name);
  return pods.flatMap(({ owner, ready }) => (ready && owner?.kind === 'DaemonSet' ? fullName(owner) : []));
}

function notRebooted(name: string): OperatorError {
  const message = `${name} answers again, and has not rebooted.`;
  return new OperatorError({ code: 'unconfirmed', message, next: 'Run the same command again.' });
}

/** After a quick reboot a Node is still Ready by its old report. The boot ID shows that the report is new. */
async function findNodeFault(bootId: string, context: StepContext): Promise<string | undefined> {
  const node = await context.node();
  if (node?.bootId !== bootId) return 'its kubelet has not reported yet';
  return isNodeUp(node) ? undefined : `its Node is not ready: ${node.notReadyReason ?? 'its lease is overdue'}`;
}

async function findMasterFault(context: StepContext): Promise<string | undefined> {
  const { host, record, clients } = context;
  if (host.role !== 'master') return undefined;
  if (host.etcdDataDir !== undefined && !ownMember(host, (await clients.etcd.observe()).members)?.healthy)
    return 'its etcd member is not healthy';
  if (!record.apiVip) return undefined;
  const { vip } = (await context.inspect()).facts;
  return vip && !vip.isRunning ? 'keepalived does not run' : undefined;
}

/** A new kernel may break the pod network or a storage driver, and leave the Node Ready. */
async function findLateDaemonSets({ clients, host }: StepContext): Promise<string | undefined> {
  const before = host.reboot?.begun?.daemonSets ?? [];
  const pods = before.length > 0 ? await clients.kube.pods.list(host.name) : [];
  const late = pods.filter(
    ({ owner, ready }) => !ready && owner?.kind === 'DaemonSet' && before.includes(fullName(owner)),
  );
  return (
    formatList(
      late.map((pod) => `${fullName(pod)} is not ready (${pod.waiting ?? 'starting'})`),
      3,
    ) || undefined
  );
}
