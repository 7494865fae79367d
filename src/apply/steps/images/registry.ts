import { HOOK_MS } from '../../../host/installer.js';
import type { Machine } from '../../../host/machine.js';
import type { UnpackedImage } from '../../../image/store.js';
import { messageOf, OperatorError } from '../../../model/problem.js';
import { type ClusterRegistry, tagsIn } from '../../../model/registry.js';
import type { StepOf } from '../../../model/step.js';
import { formatList } from '../../../util/words.js';
import { HostImages } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';

/** Fills the registry from the local image cache, so that it can move without the host that ran it before. */
export async function fillRegistry(step: StepOf<'registry'>, context: StepContext): Promise<void> {
  const [{ registryTree }, { htpasswdLine, registrySettings }] = await Promise.all([
    import('../../../image/render/trees.js'),
    import('../../../image/render/registry-settings.js'),
  ]);
  const hostImages = await HostImages.open(step.images, context);
  const { machine, rootfs } = hostImages;
  const settings = await registrySettings(await hostImages.rootfsTree());
  const current = await hostImages.unpackForRegistry([...step.images, ...step.applications]);
  const tree = registryTree([...(await unpackOlder(step, hostImages, context)), ...current]);
  await hostImages.send(tree, `${rootfs}/registry`);

  const place = { address: step.host, domain: settings.domain, target: settings.ip ?? step.nodeAddress };
  const start = { rootfs, data: settings.data, port: settings.port, htpasswd: await htpasswdLine(settings) };
  // The image's hook may use the name.
  if (!step.standby) await machine.setHostsEntry(place.domain, place.target, false);
  context.announce('starting the registry', HOOK_MS);
  await machine.installer.startRegistry(start, hostImages.hooks('init-registry'), context.log);
  const sent = tagsIn(tree);
  await confirmImages(sent, machine, context);

  const { registry } = context.record;
  const supplied = [...new Set([...(registry?.supplied ?? []), ...sent])];
  const filled = { ...place, ...registry, ...(!step.standby && place), ...(sent.length > 0 && { supplied }) };
  await record({ ...filled, latest: tagsIn(registryTree(current)) }, context);
}

/** For a host that has the images already. */
export async function startRegistry(step: StepOf<'start-registry'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const target = (await machine.registry.start()) ?? step.nodeAddress;
  const { registry } = context.record;
  if (step.standby || !registry) return;
  await machine.setHostsEntry(registry.domain, target, false);
  await record({ ...registry, address: step.host, target }, context);
}

/** The cluster can do without the rootfs image of before an upgrade, for as long as its containers keep running. */
async function unpackOlder(
  { older }: StepOf<'registry'>,
  hostImages: HostImages,
  context: StepContext,
): Promise<UnpackedImage[]> {
  try {
    return await hostImages.unpackForRegistry(older === undefined ? [] : [older]);
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    context.warn(
      `The registry does not get the containers of ${older}, which a master still runs. ${messageOf(error)}`,
    );
    return [];
  }
}

function confirmImages(names: readonly string[], { registry }: Machine, context: StepContext): Promise<void> {
  return context.awaitResult(0, async () => {
    const found = await registry.listImages();
    const lacking = names.filter((name) => !(name in found));
    return lacking.length > 0 ? `its registry lacks ${formatList(lacking)}` : undefined;
  });
}

function record(registry: ClusterRegistry, { session }: StepContext): Promise<void> {
  return session.store.change({ fields: { registry } });
}
