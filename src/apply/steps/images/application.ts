import type { StepOf } from '../../../model/step.js';
import { answeringSealos } from '../../images/answer-sealos.js';
import { dataFolderOf } from '../../images/folders.js';
import { HostImages, uninstallOf } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';
import { runCommandsOf } from './install.js';

export async function installApplication(
  { images, reference }: StepOf<'application'>,
  context: StepContext,
): Promise<void> {
  const { desired, store } = context.session;
  const { applicationTree } = await import('../../../image/render/trees.js');
  const hostImages = await HostImages.open([...images, reference], context);
  const application = hostImages.images.at(-1);
  if (!application) return;

  // Without a rootfs image the host has no uninstall script, and nothing would delete this folder.
  if (images.length === 0)
    await hostImages.machine.installer.keepUninstall(uninstallOf({}, {}, store.record), { replaces: false });
  const folder = `${dataFolderOf(store.record)}/applications/${application.info.digest.slice(-8)}/workdir`;
  const inputs = { configs: desired.configs, env: hostImages.env, warn: (text: string) => context.warn(text) };
  await hostImages.send(await applicationTree(application, inputs), folder);
  await answeringSealos(hostImages.machine, context, (programFolder) =>
    runCommandsOf(application.info, hostImages, folder, context, programFolder),
  );

  const installed = store.record.images ?? { patches: [], applications: [] };
  const applications = [...installed.applications, reference];
  const digests = { ...installed.digests, [reference]: application.info.contentDigest };
  await store.change({ fields: { images: { ...installed, applications, digests } } });
}
