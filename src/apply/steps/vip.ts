import type { Machine } from '../../host/machine.js';
import { INSTALL_MS } from '../../host/release/installer.js';
import type { VipMaster } from '../../host/vip/keepalived.js';
import type { HostFacts } from '../../model/host-facts.js';
import { certSans } from '../../model/kubeadm.js';
import { OperatorError, Refusal } from '../../model/problem.js';
import type { HostRecord } from '../../model/record.js';
import type { ApiVip } from '../../model/settings.js';
import type { StepOf } from '../../model/step.js';
import { vipMark } from '../../model/vip.js';
import { quoteLog } from '../../plan/rollout/config-diff.js';
import { checkLink, findLink } from '../../plan/vip/checks.js';
import { saveIfChanged } from '../../session/record-store.js';
import { formatList } from '../../util/words.js';
import type { StepContext } from '../step-context.js';

const COMMANDS = ['keepalived', 'curl'] as const;
const STARTS_MS = 10_000;
const ANSWERS_MS = 60_000;
/** A master that hears no adverts takes the address within this time of its start. */
const SETTLE_MS = 5000;

export async function configureVip({ config }: StepOf<'configure-vip'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const facts = await machine.inspect(undefined, true);
  const own = findInterfaces(config, context.host, facts);
  const missing = COMMANDS.filter((command) => !facts.joinFacts?.commands?.includes(command));
  if (missing.length > 0) {
    context.announce(`install ${formatList(missing)}`, INSTALL_MS);
    await machine.releases.installPackages('vip', missing, context.log);
  }

  const { masters, ...apiVip } = config;
  await saveIfChanged(context.session.store, { fields: { apiVip } });
  await machine.vip.configure(config, own, context.host.name, apiPortOf(context));
  await context.awaitResult(STARTS_MS, async () => {
    const { marks, vip } = await context.assertExpectedMachine(machine);
    return marks?.vip === vipMark(config) && vip?.isRunning ? undefined : 'keepalived does not run';
  });
}

/** Waits until keepalived runs on every master, exactly one holds the VIP, and the API answers there. */
export async function confirmVip({ address, hosts }: StepOf<'confirm-vip'>, context: StepContext): Promise<void> {
  const { documents } = context.record;
  // A backup from before the VIP brings certificates without it, and the restore has advised the apply that adds it.
  if (documents && !certSans(documents).includes(address))
    return context.warn(`${address} may not answer until it is in the API's certificates again.`);

  const masters = await Promise.all(hosts.map((host) => context.connect(host)));
  const { clock } = context.clients;
  let fault: Fault | undefined;
  let settled = clock.now() + SETTLE_MS;
  const pending = await context.poll(ANSWERS_MS, async () => {
    fault = await findFault(address, masters, context);
    if (fault) settled = clock.now() + SETTLE_MS;
    return fault?.symptom ?? (clock.now() < settled ? 'it answers; watching it' : undefined);
  });
  if (pending === undefined || !fault) return;
  const log = fault.machine ? await fault.machine.vip.readLog() : '';
  throw new OperatorError({
    code: fault.code,
    message: quoteLog(`The apiVip ${address} does not work: ${fault.symptom}`, log.trim(), context.session.desired),
    next: fault.next,
  });
}

export async function releaseVip(context: StepContext): Promise<void> {
  const machine = await context.connect();
  await machine.vip.release();
  await context.awaitResult(0, async () =>
    (await context.assertExpectedMachine(machine)).vip?.holds ? 'it still holds the VIP' : undefined,
  );
}

export async function removeVip(context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { vip: before } = await context.assertExpectedMachine(machine);
  await saveIfChanged(context.session.store, { fields: { apiVip: undefined } });
  await machine.vip.remove(context.log);
  await context.awaitResult(0, async () => {
    const { vip, addresses } = await context.assertExpectedMachine(machine);
    if (vip) return 'its keepalived is still set up';
    return before && addresses.includes(before.address) ? `it still has ${before.address}` : undefined;
  });
}

interface Fault {
  readonly code: 'vip-stopped' | 'vip-split' | 'vip-not-held';
  readonly symptom: string;
  readonly next: string;
  /** The master whose log may give the cause. */
  readonly machine?: Machine;
}

async function findFault(
  address: string,
  masters: readonly Machine[],
  context: StepContext,
): Promise<Fault | undefined> {
  const seen = await Promise.all(
    masters.map(async (machine) => ({ machine, ...(await machine.inspect(undefined, false)) })),
  );
  const next = 'Fix the cause, and run the same command again.';
  const stopped = seen.find(({ vip }) => !vip?.isRunning);
  if (stopped)
    return {
      code: 'vip-stopped',
      symptom: `keepalived does not run on ${stopped.hostname}`,
      next,
      machine: stopped.machine,
    };
  const holders = seen.filter(({ vip }) => vip?.holds);
  if (holders.length > 1) {
    const symptom = `${formatList(holders.map(({ hostname }) => hostname))} each hold it`;
    return { code: 'vip-split', symptom, next: 'Let VRRP, which is IP protocol 112, pass between the masters.' };
  }
  // From a master that does not hold it, the request crosses the network. The holder may be one that is not listed.
  const { machine, hostname } = seen.find(({ vip }) => !vip?.holds) ?? holders[0] ?? {};
  const why = await machine?.vip.whyNoAnswer(address, apiPortOf(context));
  if (why === undefined) return undefined;
  const symptom = holders.length === 0 ? 'no master holds it' : `${hostname} gets no answer there: ${why}`;
  return { code: 'vip-not-held', symptom, next, machine };
}

function findInterfaces(vip: ApiVip, { name, nodeAddress }: HostRecord, facts: HostFacts): VipMaster {
  const problem = checkLink(vip, name, facts, nodeAddress);
  const vipInterface = findLink(vip, facts)?.interface;
  const nodeInterface = facts.links?.find(({ cidr }) => cidr.startsWith(`${nodeAddress}/`))?.interface;
  if (!problem && vipInterface && nodeInterface) return { nodeAddress, nodeInterface, vipInterface };
  const message = `${name} no longer has its node address, ${nodeAddress}.`;
  throw new Refusal(problem ?? { code: 'no-node-address', message, next: 'Check its interfaces.' });
}

function apiPortOf({ record, session }: StepContext): number {
  return (record.identity ?? session.desired).apiPort;
}
