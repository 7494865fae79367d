import { messageOf, Refusal } from '../model/problem.js';
import { type HostRecord, isInService } from '../model/record.js';
import { SshError } from '../model/shell.js';
import { type Consent, traitsOf } from '../model/step-traits.js';
import type { Step } from '../model/step.js';
import { ownMember } from '../plan/inventory/match-hosts.js';
import { hasQuorumWithout, lastMaster } from '../plan/safety/quorum.js';
import type { StepContext } from './step-context.js';

const STABLE_TIMEOUT_MS = 60_000;

/** Checks the traits of a step's kind just before the step starts. `StepContext` checks its logins. */
export async function enforceTraits(step: Step, consents: readonly Consent[], context: StepContext): Promise<void> {
  const { api, consent, membership } = traitsOf(step);
  if (consent && !consents.includes(consent)) {
    const message = `The step ${step.kind} on ${step.name} needs a confirmation that this run was not given.`;
    throw new Refusal({ code: 'consent-needed', message, next: 'Run the command by hand, and confirm its plan.' });
  }
  if (api === 'stop' && !context.statesOutage)
    throw new Error(`The plan does not say that ${step.kind} stops the API.`);

  await requireNoOutage(context);
  const host = ownMaster(context);
  if (host && membership === 'leaves' && api !== 'stop') await requireAnotherMaster(host, context);
}

/**
 * Refuses to restart a master that the API cannot do without, unless the plan has said so. A step calls it again after
 * waiting for a job or an image, since another master may have gone down meanwhile.
 */
export async function requireNoOutage(context: StepContext): Promise<void> {
  const host = ownMaster(context);
  if (!host || context.traits.api !== 'restart' || context.statesOutage) return;
  await Promise.all(otherMasters(host, context).map((other) => awaitJobOn(other, context)));
  const why = await context.poll(STABLE_TIMEOUT_MS, async () => {
    const [etcd, hasAnother] = await Promise.all([whyEtcdNeeds(host, context), isAnotherApiReady(host, context)]);
    return etcd ?? (hasAnother ? undefined : "no other master's API server is ready");
  });
  if (why === undefined) return;
  throw new Refusal({
    code: 'would-stop-api',
    message: `${host.name} was not restarted, because that would now stop the API: ${why}.`,
    next: 'Repair the other masters. Or run the same command again, and its plan will state the outage.',
  });
}

/** A job that a killed run left on another master may be about to restart it. */
async function awaitJobOn({ address, name }: HostRecord, context: StepContext): Promise<void> {
  const { clients, session } = context;
  try {
    const machine = await clients.connect(session.targets.of(address));
    await machine.awaitJob((timeoutMs) => context.announce(`waiting for a job that is running on ${name}`, timeoutMs));
  } catch (error) {
    // The health checks that follow decide about a master that we cannot reach.
    if (!(error instanceof SshError)) throw error;
  }
}

async function whyEtcdNeeds(host: HostRecord, { clients, record }: StepContext): Promise<string | undefined> {
  if (record.identity?.externalEtcd) return undefined;
  try {
    const { members } = await clients.etcd.observe();
    return hasQuorumWithout(members, ownMember(host, members)) ? undefined : 'etcd has no quorum without it';
  } catch (error) {
    return messageOf(error);
  }
}

async function requireAnotherMaster(host: HostRecord, context: StepContext): Promise<void> {
  const isLast = await context.poll(STABLE_TIMEOUT_MS, async () => {
    if ((await isAnotherApiReady(host, context)) || !(await context.clients.isApiReady(host.address))) return undefined;
    return "no other master's API server is ready";
  });
  if (isLast) throw new Refusal(lastMaster(host.name));
}

/** Does not wait for a dead master once a live one has answered. */
function isAnotherApiReady(host: HostRecord, context: StepContext): Promise<boolean> {
  const ask = async ({ address }: HostRecord): Promise<boolean> =>
    (await context.clients.isApiReady(address)) || Promise.reject(new Error(`${address} is not ready`));
  return Promise.any(otherMasters(host, context).map(ask)).catch(() => false);
}

function ownMaster({ record, label }: StepContext): HostRecord | undefined {
  const host = record.hosts.get(label.host);
  return host?.role === 'master' && isInService(host) ? host : undefined;
}

function otherMasters(host: HostRecord, { record }: StepContext): HostRecord[] {
  return [...record.hosts.values()].filter(
    (each) => each.role === 'master' && isInService(each) && each.address !== host.address,
  );
}
