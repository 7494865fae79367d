import { formatDuration } from '../../model/duration.js';
import { renewsLease } from '../../model/live.js';
import { Refusal } from '../../model/problem.js';
import type { Removal } from '../../model/record.js';
import { list } from '../../model/words.js';
import { finalizersOf, fullName, isEvictable, volumesOf, type Pod } from '../../model/workload.js';
import { observeWorkloads } from '../../observe/observe.js';
import { checkImpact, impactsOf, overlappingBudgets } from '../../plan/impact.js';
import type { StepContext } from '../step-context.js';

/** Done when the host's pods have gone and, unless the operator has turned that off, run elsewhere. */
export async function drain(context: StepContext): Promise<void> {
  const node = await context.node();
  if (!node) return;
  const { kube, clock } = context.world;
  const settings = context.session.desired.settings.drain;

  // Everything is classified again before anything is evicted, since pods may have come since the plan.
  const workloads = await observeWorkloads(kube, node.name);
  const consents = { ...settings, ignoreBudgets: context.request.ignoreBudgets ?? false };
  const [problem] = [...impactsOf([node], [], [], workloads).values()].flatMap((impact) =>
    checkImpact(node.name, impact, consents),
  );
  if (problem) throw new Refusal(problem);

  const deadline = clock.now() + settings.timeoutMs;
  const wait = async (code: string, bypass: string, pending: () => Promise<readonly string[]>): Promise<void> => {
    const left = await context.waitOut(deadline - clock.now(), async () => list(await pending(), 3) || undefined);
    if (left === undefined) return;
    throw new Refusal({
      code,
      message: `${node.name} was not drained in ${formatDuration(settings.timeoutMs)}: ${left}. It stays cordoned and unwiped.`,
      next: `Mend that and run this again, or ${bypass}.\nTo keep the host instead, run: muster abort`,
    });
  };

  const leaving = new Set(workloads.pods.filter(isEvictable).map(({ uid }) => uid));
  await wait('drain-timeout', 'bypass budgets with --ignore-budgets', () => evict(leaving, context));
  if (!settings.waitForReplacements) return;
  const staying = workloads.pods.filter((pod) => !isEvictable(pod));
  const held = new Set(staying.flatMap((pod) => volumesOf(pod, workloads.volumes)).map(({ name }) => name));
  await wait('no-replacement', 'go on without waiting with --no-wait-for-replacements', async () => {
    // A kubelet that is down ends no pod and unmounts nothing. The wipe will, and only then can these move.
    if (!renewsLease(await context.node())) return [];
    const shortfalls = await Promise.all(
      (context.host.removal?.baseline ?? []).map((each) => shortfall(each, context)),
    );
    const attached = (await kube.storage.attachments()).filter(
      (each) => each.node === node.name && !held.has(each.volume ?? ''),
    );
    return [
      ...new Set(shortfalls.flat()),
      ...attached.map(({ volume, name }) => `the volume ${volume ?? name} is still attached`),
    ];
  });
}

/** Returns what keeps each of these pods on the host. */
async function evict(uids: ReadonlySet<string>, context: StepContext): Promise<string[]> {
  const { pods } = context.world.kube;
  const [node, present] = await Promise.all([context.node(), pods.list(context.host.name)]);
  const push = async (pod: Pod): Promise<string[]> => {
    const terminating = [`${fullName(pod)} is terminating${finalizersOf(pod)}`];
    if (pod.deletionAt !== undefined) return renewsLease(node) ? terminating : [];
    if (context.request.ignoreBudgets) return pods.delete(pod, 'gracefully').then(() => terminating);
    const eviction = await pods.evict(pod);
    if (eviction.outcome === 'never')
      throw new Refusal(overlappingBudgets(`${fullName(pod)} is under several disruption budgets`));
    return eviction.outcome === 'accepted' ? terminating : [`${fullName(pod)} may not be evicted (${eviction.why})`];
  };
  return (await Promise.all(present.filter(({ uid }) => uids.has(uid)).map(push))).flat();
}

async function shortfall({ owner, available }: Removal['baseline'][number], context: StepContext): Promise<string[]> {
  const controller = await context.world.kube.pods.controller(owner);
  if (!controller) return [];
  const { name } = context.host;
  const pods = controller.pods.filter(({ deletionAt, finished }) => deletionAt === undefined && !finished);
  const has = Math.min(controller.available, pods.filter(({ ready, node }) => ready && node !== name).length);
  const needs = Math.min(available, controller.wanted);
  if (has >= needs) return [];
  const late = pods.find(({ ready, node }) => !ready || node === name);
  const why =
    late?.node === name ? 'tolerates the cordon, and is back on this host' : `waits: ${late?.waiting ?? 'starting'}`;
  return [
    `${owner.kind} ${fullName(owner)} has ${has} of ${needs} pods available${late ? ` (${late.name} ${why})` : ''}`,
  ];
}
