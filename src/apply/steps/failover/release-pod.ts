import type { StepOf } from '../../../model/step.js';
import { type Attachment, finalizersOf } from '../../../model/workload.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';

const RELEASE_MS = 60_000;
/** If a driver takes longer than this, the controller manager has time to see the attachment being deleted. */
const ATTACH_MS = 10_000;
/** The controller manager polls an attachment twice a second. */
const NOTICE_MS = 1500;

type Step = StepOf<'release-pod'>;

/** Detaches the volumes first, so that the pod's replacement never starts while the old one can still write. */
export async function releasePod(step: Step, context: StepContext): Promise<void> {
  const { name: node, pod } = step;
  const { nodes, pods } = context.clients.kube;
  // A node that has come back ends its own pods.
  if ((await nodes.list(node))[0]?.ready) return;

  await detach(step, context);
  await pods.delete(pod, 'now');
  await context.awaitResult(RELEASE_MS, async () => {
    const left = (await pods.list(node)).find(({ uid }) => uid === pod.uid);
    return left && `the pod is still there${finalizersOf(left)}`;
  });
  await detachAgain(step, context);
}

/** Kubernetes may have attached the volumes again before the pod was deleted, and would keep them for six minutes. */
async function detachAgain(step: Step, context: StepContext): Promise<void> {
  const { clock } = context.clients;
  await clock.sleep(NOTICE_MS);
  if ((await attachmentsOf(step, context)).length === 0) return;

  // If an attachment is deleted before the controller manager has seen it attached, the controller waits two minutes.
  await context.poll(ATTACH_MS, async () => {
    const coming = (await attachmentsOf(step, context)).filter(({ isAttached }) => !isAttached);
    return formatList(coming.map(({ volume }) => `the volume ${volume} is being attached again`)) || undefined;
  });
  await clock.sleep(NOTICE_MS);
  await detach(step, context);
}

async function detach(step: Step, context: StepContext): Promise<void> {
  const attached = await attachmentsOf(step, context);
  if (attached.length === 0) return;
  await Promise.all(attached.map((attachment) => context.clients.kube.storage.detach(attachment)));
  await context.awaitResult(RELEASE_MS, async () => {
    const left = (await attachmentsOf(step, context)).filter((each) => attached.some(({ uid }) => uid === each.uid));
    return (
      formatList(left.map((each) => `the volume ${each.volume} is still attached${finalizersOf(each)}`)) || undefined
    );
  });
}

async function attachmentsOf({ name, volumes }: Step, { clients }: StepContext): Promise<Attachment[]> {
  const attachments = await clients.kube.storage.attachments(name);
  return attachments.filter(({ volume = '' }) => volumes.includes(volume));
}
