import { advice, muster } from '../../../model/advice.js';
import { hasFreshLease } from '../../../model/observed.js';
import type { ProblemCode } from '../../../model/problem-code.js';
import { Refusal } from '../../../model/problem.js';
import type { CordonRecord } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { finalizersOf, fullName, isEvictable, type Pod, volumesOf, type Workloads } from '../../../model/workload.js';
import { observeWorkloads } from '../../../observe/observe.js';
import {
  checkImpact,
  impactsOf,
  overlappingBudgets,
  withoutLocalVolumes,
} from '../../../plan/workloads/drain-impact.js';
import { formatDuration } from '../../../util/duration.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';
import { RuntimeCheck, runtimeIsDown, stopWithoutRuntime } from './dead-runtime.js';

/** What keeps a pod on its host. */
interface Obstacle {
  readonly cause: 'budget' | 'terminating';
  readonly text: string;
}

interface Draining {
  readonly step: StepOf<'drain'>;
  readonly runtime: RuntimeCheck;
  readonly deadline: number;
}

/** Evicts the host's pods and, unless the operator has turned that off, waits for their replacements. */
export async function drain(step: StepOf<'drain'>, context: StepContext): Promise<void> {
  const { stays } = step;
  const node = await context.node();
  if (!node) return;
  const { kube, clock } = context.clients;
  const settings = context.session.desired.settings.drain;

  // The pods are checked again before any is evicted, since new ones may have started since the plan.
  const workloads = await observeWorkloads(kube, node.name);
  const consents = { ...settings, ignoreBudgets: context.request.ignoreBudgets ?? false };
  const [problem] = [...impactsOf([node], [], [], workloads).values()].flatMap((impact) =>
    checkImpact(node.name, stays ? withoutLocalVolumes(impact) : impact, consents),
  );
  if (problem) throw new Refusal(problem);

  const draining = { step, runtime: new RuntimeCheck(step, context), deadline: clock.now() + settings.timeoutMs };
  await evictAll(workloads.pods.filter(isEvictable), draining, context);
  // Pods that fit nowhere else come back to a host that stays, once it is uncordoned.
  // Without a runtime the kubelet unmounts nothing, so some replacements can start only after the wipe.
  if (settings.waitForReplacements && !stays && !draining.runtime.wasDead)
    await awaitReplacements(workloads, draining.deadline, context);
}

async function evictAll(pods: readonly Pod[], draining: Draining, context: StepContext): Promise<void> {
  if (pods.length === 0) return;
  const leaving = new Set(pods.map(({ uid }) => uid));
  let refusals: string[] = [];
  const left = await context.poll(draining.deadline - context.clients.clock.now(), async () => {
    const obstacles = await evict(leaving, draining, context);
    refusals = obstacles.filter(({ cause }) => cause === 'budget').map(({ text }) => text);
    return summarise(refusals.length > 0 ? refusals : obstacles.map(({ text }) => text));
  });
  if (left === undefined) return;
  if (refusals.length === 0) throw timedOut('drain-timeout', left, 'give it longer with --drain-timeout', context);
  // A budget often blocks only because an earlier replacement cannot run.
  const causes = [left, summarise(await shortfalls(context))].filter(Boolean).join('; ');
  throw timedOut('drain-timeout', causes, 'bypass budgets with --ignore-budgets', context);
}

async function evict(
  uids: ReadonlySet<string>,
  { step, runtime }: Draining,
  context: StepContext,
): Promise<Obstacle[]> {
  const { pods } = context.clients.kube;
  const [node, listed] = await Promise.all([context.node(), pods.list(context.host.name)]);
  const present = listed.filter(({ uid }) => uids.has(uid));
  const dead = node && present.length > 0 && hasFreshLease(node) ? await runtime.findDead(node) : undefined;
  if (dead && !step.forced) throw runtimeIsDown(dead, step, context);
  const evicted = present.filter(({ deletionAt }) => deletionAt !== undefined);
  if (dead) await stopWithoutRuntime(dead, evicted, context);

  const evictPod = async (pod: Pod): Promise<Obstacle[]> => {
    const name = fullName(pod);
    const terminating: Obstacle[] = [{ cause: 'terminating', text: `${name} is terminating${finalizersOf(pod)}` }];
    if (pod.deletionAt !== undefined) return hasFreshLease(node) && !dead ? terminating : [];
    if (context.request.ignoreBudgets) return pods.delete(pod, 'gracefully').then(() => terminating);
    const eviction = await pods.evict(pod);
    if (eviction.outcome === 'accepted') return terminating;
    if (eviction.outcome === 'later')
      return [{ cause: 'budget', text: `${name} may not be evicted (${eviction.why})` }];
    throw new Refusal(overlappingBudgets(`${name} is under several disruption budgets`));
  };
  return (await Promise.all(present.map(evictPod))).flat();
}

async function awaitReplacements({ pods, volumes }: Workloads, deadline: number, context: StepContext): Promise<void> {
  const { kube, clock } = context.clients;
  const staying = pods.filter((pod) => !isEvictable(pod));
  const held = new Set(staying.flatMap((pod) => volumesOf(pod, volumes)).map(({ name }) => name));
  const left = await context.poll(deadline - clock.now(), async () => {
    // A kubelet that is down stops no pod and unmounts nothing, so these pods can move only after the wipe.
    if (!hasFreshLease(await context.node())) return undefined;
    const [missing, attachments] = await Promise.all([
      shortfalls(context),
      kube.storage.attachments(context.host.name),
    ]);
    const attached = attachments
      .filter(({ volume = '' }) => !held.has(volume))
      .map((each) => `the volume ${each.volume ?? each.name} is still attached${finalizersOf(each)}`);
    return summarise([...missing, ...attached]);
  });
  if (left === undefined) return;
  throw timedOut('no-replacement', left, 'go on without waiting with --no-wait-for-replacements', context);
}

/** Each workload that is less available than it was before the cordon, and why. */
async function shortfalls(context: StepContext): Promise<string[]> {
  const baseline = context.host.removal?.baseline ?? [];
  return [...new Set((await Promise.all(baseline.map((each) => shortfall(each, context)))).flat())];
}

async function shortfall(
  { owner, available }: CordonRecord['baseline'][number],
  context: StepContext,
): Promise<string[]> {
  const controller = await context.clients.kube.pods.controller(owner);
  if (!controller) return [];
  const isHere = ({ node }: Pod): boolean => node === context.host.name;
  const pods = controller.pods.filter(({ deletionAt, finished }) => deletionAt === undefined && !finished);
  const has = Math.min(controller.available, pods.filter((pod) => pod.ready && !isHere(pod)).length);
  const needs = Math.min(available, controller.wanted);
  if (has >= needs) return [];
  const late = pods.find((pod) => !pod.ready && !isHere(pod)) ?? pods.find(isHere);
  const why = late && (isHere(late) ? 'is on this host' : `waits: ${late.waiting ?? 'starting'}`);
  const summary = `${owner.kind} ${fullName(owner)} has ${has} of ${needs} pods available elsewhere`;
  return [late ? `${summary} (${late.name} ${why})` : summary];
}

function summarise(pending: readonly string[]): string | undefined {
  return formatList(pending, 3) || undefined;
}

function timedOut(code: ProblemCode, cause: string, bypass: string, { host, session }: StepContext): Refusal {
  const timeout = formatDuration(session.desired.settings.drain.timeoutMs);
  return new Refusal({
    code,
    message: `${host.name} was not drained in ${timeout}: ${cause}. It stays cordoned${host.phase === 'joined' ? '' : ' and unwiped'}.`,
    next: advice`Fix that and run this again, or ${bypass}.${host.phase === 'removing' ? advice`\nTo keep the host instead, run: ${muster('abort')}` : ''}`,
  });
}
