import { COREDNS, type NotReady } from '../../../kube/readiness.js';
import { DEFAULT_ADDON_TIMEOUT_MS, type InstalledAddon, type ObjectRef } from '../../../model/addon.js';
import { NoRoute } from '../../../model/no-route.js';
import { OperatorError } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import type { StepContext } from '../../step-context.js';
import { NO_NETWORK_WARNING } from '../join/confirm.js';
import { saveAddon } from './record.js';
import { objectsOf } from './release.js';

export async function awaitWorkloads(
  { name, timeoutMs }: InstalledAddon,
  refs: readonly ObjectRef[],
  context: StepContext,
): Promise<void> {
  await awaitReady(`The add-on ${name}`, timeoutMs ?? DEFAULT_ADDON_TIMEOUT_MS, context, () =>
    findNotReady(refs, context),
  );
}

/** Waits for the network's own pods, then for the Nodes, then for CoreDNS, so that the first cause is the one shown. */
export async function awaitNetwork(step: StepOf<'await-network'>, context: StepContext): Promise<void> {
  const { kube } = context.clients;
  const parts = (context.record.addons ?? []).filter(({ network, bringsNetwork }) => network ?? bringsNetwork);
  const names = step.nodes.map((address) => context.record.hosts.get(address)?.name);
  if (parts.length === 0) {
    const lacksNetwork = (await kube.nodes.list()).some((node) => node.lacksNetwork);
    return lacksNetwork ? context.warn(NO_NETWORK_WARNING) : undefined;
  }

  const refs = (await Promise.all(parts.map((part) => workloadsOf(part, context)))).flat();
  const timeoutMs = Math.max(...parts.map((part) => part.timeoutMs ?? DEFAULT_ADDON_TIMEOUT_MS));
  await awaitReady('The pod network', timeoutMs, context, async () => {
    const own = await findNotReady(refs, context);
    if (own) return own;
    const node = (await kube.nodes.list()).find(({ name, ready }) => names.includes(name) && !ready);
    if (node)
      return {
        ref: { apiVersion: 'v1', kind: 'Node', name: node.name },
        why: `the Node ${node.name} is not Ready: ${node.notReadyReason}`,
      };
    return (await kube.readiness.hasDns()) === undefined ? undefined : kube.readiness.check(COREDNS);
  });
  for (const part of parts.filter(({ phase }) => phase === 'applied'))
    await saveAddon({ ...part, phase: 'ready' }, context);
}

async function workloadsOf(addon: InstalledAddon, context: StepContext): Promise<readonly ObjectRef[]> {
  const release = addon.kind === 'chart' && (await context.clients.kube.releases.latest(addon));
  return release ? objectsOf(release, context) : addon.objects;
}

async function findNotReady(refs: readonly ObjectRef[], { clients }: StepContext): Promise<NotReady | undefined> {
  const all = await Promise.all(refs.map((ref) => clients.kube.readiness.check(ref)));
  return all.find((each) => each?.isFinal) ?? all.find(Boolean);
}

async function awaitReady(
  subject: string,
  timeoutMs: number,
  context: StepContext,
  check: () => Promise<NotReady | undefined>,
): Promise<void> {
  let last = undefined as NotReady | undefined;
  let silence = undefined as NoRoute | undefined;
  await context.poll(timeoutMs, async () => {
    try {
      [last, silence] = [await check(), undefined];
      return last?.isFinal ? undefined : last?.why;
    } catch (error) {
      // The pods that are starting may keep a small master too busy to answer for a while.
      if (!(error instanceof NoRoute && error.isTransient)) throw error;
      silence = error;
      return 'the API does not answer';
    }
  });
  if (silence) throw silence;
  if (!last) return;
  const { kind, namespace, name } = last.ref;
  const describe = ['kubectl describe', namespace && `-n ${namespace}`, kind.toLowerCase(), name]
    .filter(Boolean)
    .join(' ');
  const retry = last.isFinal ? `delete the ${kind}, and run` : 'and run';
  throw new OperatorError({
    code: 'addon-not-ready',
    message: `${subject} is not ready: ${last.why.replace(/\.$/, '')}.`,
    next: `Look at it with: ${describe}\nThen fix the cause, ${retry} the same command again.`,
  });
}
