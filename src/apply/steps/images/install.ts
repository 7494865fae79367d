import { HOOK_MS } from '../../../host/installer.js';
import { imageCommands } from '../../../image/render/commands.js';
import type { ImageInfo } from '../../../model/image.js';
import type { StepOf } from '../../../model/step.js';
import { HostImages, uninstallOf } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';
import { setRegistryAddress } from '../join/hosts-file.js';

const RUNTIME_STARTS_MS = 30_000;

export async function upload({ host, images, checks }: StepOf<'upload'>, context: StepContext): Promise<void> {
  const hostImages = await HostImages.open(images, context);
  const { installer } = hostImages.machine;
  const recorded = context.record.hosts.get(host);
  const isMember = recorded?.phase === 'joined';
  // A host that sealos set up has its clean hooks in the record, and only those match what was installed.
  if (!isMember || recorded.uninstall === undefined) {
    await installer.keepUninstall(uninstallOf(hostImages.labels, hostImages.env, context.record), {
      replaces: !isMember,
    });
  }
  await hostImages.send(await hostImages.rootfsTree((text) => context.warn(text)), hostImages.rootfs);
  if (!checks) return;
  context.announce("running the image's check hook", HOOK_MS);
  await installer.check(hostImages.hooks('check'), context.log);
}

export async function install(step: StepOf<'install'>, context: StepContext): Promise<void> {
  await setRegistryAddress(step, context);
  if (!step.runsHooks) return;
  const hostImages = await HostImages.open(step.images, context);
  await context.awaitTurn('to install');
  context.announce("running the image's init hooks", HOOK_MS);
  await hostImages.machine.installer.install(hostImages.hooks('init-cri', 'init'), context.log);
  await context.awaitResult(RUNTIME_STARTS_MS, async () => {
    const { joinFacts } = await hostImages.machine.inspect(undefined, true);
    return joinFacts?.kubeadm && joinFacts.kubelet && joinFacts.criSocket
      ? undefined
      : 'it has no kubeadm, kubelet or running runtime';
  });
}

export async function runImageCommands(
  { images, runs }: StepOf<'image-commands'>,
  context: StepContext,
): Promise<void> {
  const hostImages = await HostImages.open(images, context);
  for (const { info } of hostImages.images.filter((image) => runs.includes(image.info.reference))) {
    await runCommandsOf(info, hostImages, hostImages.rootfs, context);
    await context.update({ images: [...(context.host.images ?? []), info.reference] });
  }
}

/** `spec.command` takes the place of the first image's CMD. `programFolder` comes first in their PATH. */
export async function runCommandsOf(
  image: ImageInfo,
  hostImages: HostImages,
  folder: string,
  context: StepContext,
  programFolder?: string,
): Promise<void> {
  const { images, command } = context.session.desired;
  const lines = imageCommands(image, hostImages.env, image.reference === images[0] ? command : []);
  if (lines.length === 0) return;
  context.announce(`running the commands of ${image.reference}`, HOOK_MS);
  await hostImages.machine.installer.run(
    `A command of ${image.reference}`,
    { folder, env: hostImages.env, lines, programFolder },
    context.log,
  );
}
