import type { Delay, LiveObject } from '../../../kube/resources.js';
import {
  DEFAULT_ADDON_TIMEOUT_MS,
  describeObject,
  DIGEST_ANNOTATION,
  holdsObjects,
  type InstalledAddon,
  type KubeObject,
  OWNER_LABEL,
  refOf,
} from '../../../model/addon.js';
import { messageOf, OperatorError } from '../../../model/problem.js';
import { findLive, ownerOf } from '../../../observe/addons.js';
import type { StepContext } from '../../step-context.js';

/** How long a new CRD may take to be served, or a new namespace to get its service account. */
const SETTLE_MS = 30_000;

/** Applies them in order. One that must wait is tried again after the others, which may be what it waits for. */
export async function applyObjects(
  objects: readonly KubeObject[],
  live: readonly LiveObject[],
  addon: InstalledAddon,
  context: StepContext,
): Promise<void> {
  const { kube, clock } = context.clients;
  let left = objects.filter((object) => !isOthersNamespace(object, live, addon, context));
  let settledBy: number | undefined;
  const failed = (why: string): OperatorError =>
    new OperatorError({
      code: 'addon-failed',
      message: `The add-on ${addon.name} could not be applied: ${why}.`,
      next: 'Check the manifest and the add-ons before it, and run the same command again.',
    });

  context.progress(`${addon.name}: apply`);
  const pending = await context.poll(addon.timeoutMs ?? DEFAULT_ADDON_TIMEOUT_MS, async () => {
    const delays = new Map<KubeObject, Delay>();
    for (const object of left) {
      const delay = await kube.resources.apply(withOwner(object, addon), refOf(object, addon.namespace));
      if (delay) delays.set(object, delay);
    }
    left = [...delays.keys()];
    settledBy ??= clock.now() + SETTLE_MS;
    const lasting = [...delays.values()].find(({ cause }) => cause !== 'webhook');
    if (lasting && clock.now() > settledBy) throw failed(lasting.why);
    return [...delays.values()][0]?.why;
  });
  if (pending !== undefined) throw failed(pending);
}

/** The objects on record that are no longer among those `applied`. They are compared by UID, which no spelling changes. */
export async function findOutdated(
  addon: InstalledAddon,
  applied: readonly LiveObject[],
  context: StepContext,
): Promise<LiveObject[]> {
  const staying = new Set(applied.map(({ metadata }) => metadata.uid));
  return (await findLive(context.clients.kube, addon.objects)).filter(({ metadata }) => !staying.has(metadata.uid));
}

/** Deletes those that still have the add-on's label, last first. A Namespace or a CRD stays while anything is in it. */
export async function deleteObjects(
  objects: readonly LiveObject[],
  addon: InstalledAddon,
  context: StepContext,
): Promise<void> {
  const ours = objects.filter((each) => ownerOf(each) === addon.name).reverse();
  // A custom resource may need its controller, which may be among the others, to clear a finalizer.
  const isCustom = ({ ref }: LiveObject): boolean =>
    ref.apiVersion.includes('.') && !ref.apiVersion.includes('.k8s.io/');
  const plain = ours.filter(({ ref }) => !holdsObjects(ref));
  await deleteAll(plain.filter(isCustom), addon, context);
  await deleteAll(
    plain.filter((each) => !isCustom(each)),
    addon,
    context,
  );

  const empty: LiveObject[] = [];
  for (const holder of ours.filter(({ ref }) => holdsObjects(ref))) {
    const why = await context.clients.kube.resources.findContent(holder).then(
      (content) => content && `it still has ${content}`,
      (error) => `what is in it could not be listed: ${messageOf(error)}`,
    );
    if (why === undefined) empty.push(holder);
    else context.warn(`${describeObject(holder.ref)} of the add-on ${addon.name} is kept, because ${why}.`);
  }
  await deleteAll(empty, addon, context);
}

async function deleteAll(objects: readonly LiveObject[], addon: InstalledAddon, context: StepContext): Promise<void> {
  const { kube } = context.clients;
  for (const object of objects) await kube.resources.delete(object);
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const pending = await context.poll(addon.timeoutMs ?? DEFAULT_ADDON_TIMEOUT_MS, async () => {
    const left = (
      await findLive(
        kube,
        objects.map(({ ref }) => ref),
      )
    ).find(({ metadata }) => uids.has(metadata.uid));
    const finalizers = left?.metadata.finalizers?.join(', ');
    return left && `${describeObject(left.ref)} is still being deleted${finalizers ? `, held by ${finalizers}` : ''}`;
  });
  if (pending === undefined) return;
  const next = 'Find out what holds it with kubectl describe, and run the same command again.';
  throw new OperatorError({ code: 'addon-failed', message: `In the add-on ${addon.name}, ${pending}.`, next });
}

/** Such a Namespace is used as it is. */
function isOthersNamespace(
  { kind, metadata }: KubeObject,
  live: readonly LiveObject[],
  addon: InstalledAddon,
  context: StepContext,
): boolean {
  const found = kind === 'Namespace' && live.find(({ ref }) => ref.kind === kind && ref.name === metadata.name);
  if (!found || ownerOf(found) === addon.name) return false;
  const differs = (field: 'labels' | 'annotations'): boolean =>
    Object.entries(metadata[field] ?? {}).some(([key, value]) => found.metadata[field]?.[key] !== value);
  if (differs('labels') || differs('annotations'))
    context.warn(
      `The add-on ${addon.name} did not make the Namespace ${metadata.name}, so it does not set its labels and annotations.`,
    );
  return true;
}

function withOwner(object: KubeObject, { name, digest }: InstalledAddon): KubeObject {
  const { metadata } = object;
  const labels = { ...metadata.labels, [OWNER_LABEL]: name };
  return {
    ...object,
    metadata: { ...metadata, labels, annotations: { ...metadata.annotations, [DIGEST_ANNOTATION]: digest } },
  };
}
