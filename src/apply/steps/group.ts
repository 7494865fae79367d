import type { FileOrder } from '../../host/files.js';
import type { Machine } from '../../host/machine.js';
import { advice, muster } from '../../model/advice.js';
import type { Document, KubeadmDocuments } from '../../model/desired.js';
import { filesFor } from '../../model/files.js';
import { groupOf } from '../../model/group.js';
import type { HostFacts } from '../../model/host-facts.js';
import { Refusal } from '../../model/problem.js';
import type { FileSettings } from '../../model/settings.js';
import { hasMarks } from '../../plan/drift/marks.js';
import { compareFiles } from '../../plan/rollout/files.js';
import { formatList } from '../../util/words.js';
import type { StepContext } from '../step-context.js';

// Gives a host what its group has: labels, taints, files and kubelet settings.

const MARK_MS = 30_000;

export async function markNode(context: StepContext): Promise<void> {
  const group = groupOf(context.session.desired, context.host);
  const isMarked = async (): Promise<boolean> => {
    const node = await context.node();
    return node !== undefined && hasMarks(node, group);
  };
  await context.awaitResult(MARK_MS, async () => {
    if (await isMarked()) return undefined;
    await context.clients.kube.nodes.setMarks(context.host.name, group);
    return (await isMarked()) ? undefined : "its Node lacks its group's labels and taints";
  });
}

/** For a Node that is new, and so has nothing to take off. */
export async function markNewNode(context: StepContext): Promise<void> {
  const { labels, taints } = groupOf(context.session.desired, context.host);
  if (Object.keys(labels).length + taints.length > 0) await markNode(context);
}

export async function placeFiles(context: StepContext): Promise<void> {
  const { machine, facts } = await context.inspect();
  await machine.files.place(orderFiles(facts, [], context), context.log);
  await confirmFiles(machine, context);
}

/** From the host as it is now. It refuses to restart more than was `planned`. */
export function orderFiles(facts: HostFacts, planned: readonly string[], context: StepContext): FileOrder {
  const wanted = wantedFiles(context);
  const work = compareFiles(wanted, facts);
  const unplanned = work.restarts.filter((name) => !planned.includes(name));
  if (unplanned.length === 0) return { ...work, wanted };
  throw new Refusal({
    code: 'stale-plan',
    message: `The files on ${context.host.name} have changed since the plan, which does not restart ${formatList(unplanned)}. It was not touched.`,
    next: advice`To plan again, run: ${muster('apply')}`,
  });
}

export function confirmFiles(machine: Machine, context: StepContext): Promise<void> {
  return context.awaitResult(0, async () => {
    const { files } = compareFiles(wantedFiles(context), await context.assertExpectedMachine(machine));
    return files.length === 0 ? undefined : `it still differs in ${formatList(files.map(({ path }) => path))}`;
  });
}

/** Before kubeadm first runs on a recorded host. Returns the documents that it must run with. */
export async function prepareForGroup(
  machine: Machine,
  documents: KubeadmDocuments,
  context: StepContext,
): Promise<KubeadmDocuments> {
  const wanted = wantedFiles(context);
  if (wanted.length > 0) {
    const work = compareFiles(wanted, await context.assertExpectedMachine(machine));
    await machine.files.place({ ...work, wanted }, context.log);
    await confirmFiles(machine, context);
  }
  const { kubelet } = groupOf(context.session.desired, context.host);
  if (Object.keys(kubelet).length > 0) await machine.files.noteKubelet(kubelet);
  return withKubeletPatch(machine, documents, kubelet);
}

/** Wherever kubeadm writes a kubelet's configuration, it would otherwise write the cluster's alone. */
export async function withKubeletPatch(
  machine: Machine,
  documents: KubeadmDocuments,
  settings: Document = {},
): Promise<KubeadmDocuments> {
  return Object.keys(settings).length > 0 ? machine.files.patchKubelet(documents, settings) : documents;
}

function wantedFiles({ session: { desired }, host }: StepContext): FileSettings[] {
  return filesFor(desired.settings, groupOf(desired, host));
}
