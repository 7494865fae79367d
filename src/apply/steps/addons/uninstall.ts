import { helmJobMs } from '../../../host/helm.js';
import { DEFAULT_ADDON_TIMEOUT_MS, type InstalledAddon } from '../../../model/addon.js';
import type { StepOf } from '../../../model/step.js';
import { findLive } from '../../../observe/addons.js';
import type { StepContext } from '../../step-context.js';
import { deleteObjects } from './objects.js';
import { forgetAddon, recordedAddon, saveAddon } from './record.js';
import { connectHelm } from './release.js';

export async function uninstallAddon(step: StepOf<'uninstall-addon'>, context: StepContext): Promise<void> {
  const addon = recordedAddon(step.addon, context);
  if (!addon) return;
  await saveAddon({ ...addon, phase: 'removing' }, context);
  if (addon.kind === 'chart') await uninstallRelease(addon, context);
  await deleteObjects(await findLive(context.clients.kube, addon.objects), addon, context);
  await forgetAddon(addon.name, context);
}

async function uninstallRelease(addon: InstalledAddon, context: StepContext): Promise<void> {
  const { releases } = context.clients.kube;
  const { name, namespace, timeoutMs = DEFAULT_ADDON_TIMEOUT_MS } = addon;
  // An interrupted run may have left a Helm that is about to create the release.
  await context.awaitEarlierJob(await context.connect());
  const release = await releases.latest(addon);
  if (!release) return;
  if (!release.isOurs)
    return context.warn(`The Helm release ${namespace}/${name} is now somebody else's, and is left alone.`);

  const helm = await connectHelm(context);
  context.announce(`${name}: helm uninstall`, helmJobMs(timeoutMs));
  await helm.uninstall(addon, { timeoutMs, log: context.log });
  await context.awaitResult(timeoutMs, async () =>
    (await releases.latest(addon)) ? `the release ${name} is still there` : undefined,
  );
}
