import type { StepOf } from '../../../model/step.js';
import { dataFolderOf, HostImages, uninstallOf } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';
import { runCommandsOf } from './install.js';

export async function installApplication(
  { images, reference }: StepOf<'application'>,
  context: StepContext,
): Promise<void> {
  const { desired, store } = context.session;
  const { applicationTree } = await import('../../../image/render/trees.js');
  const bundle = await HostImages.open([...images, reference], context);
  const application = bundle.images.at(-1);
  if (!application) return;

  // On a host with no rootfs image, nothing else would take the folder away again.
  if (images.length === 0)
    await bundle.machine.installer.keepUninstall(uninstallOf({}, {}, desired.name), { replaces: false });
  const folder = `${dataFolderOf(desired.name)}/applications/${application.info.digest.slice(-8)}/workdir`;
  await bundle.send(await applicationTree(application, { configs: desired.configs, env: bundle.env }), folder);
  await runCommandsOf(application.info, bundle, folder, context);

  const had = store.record.images ?? { patches: [], applications: [] };
  await store.change({ fields: { images: { ...had, applications: [...had.applications, reference] } } });
}
