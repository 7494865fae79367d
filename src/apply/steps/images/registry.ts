import { HOOK_MS } from '../../../host/installer.js';
import type { StepOf } from '../../../model/step.js';
import { HostImages } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';

/** Fills the registry from our own copy of the images, so that moving it needs nothing from the host that had it. */
export async function startRegistry(step: StepOf<'registry'>, context: StepContext): Promise<void> {
  const [{ registryTree }, { htpasswdLine, registrySettings }] = await Promise.all([
    import('../../../image/render/trees.js'),
    import('../../../image/render/registry-settings.js'),
  ]);
  const bundle = await HostImages.open(step.images, context);
  const settings = await registrySettings(await bundle.rootfsTree());
  await bundle.send(
    registryTree([...bundle.images, ...(await bundle.unpackAlso(step.applications))]),
    `${bundle.rootfs}/registry`,
  );

  const registry = { address: step.host, domain: settings.domain, target: settings.ip ?? step.nodeAddress };
  await bundle.machine.setHostsEntry(registry.domain, registry.target, false);
  const start = {
    rootfs: bundle.rootfs,
    data: settings.data,
    port: settings.port,
    htpasswd: await htpasswdLine(settings),
  };
  context.announce('starting the registry', HOOK_MS);
  await bundle.machine.installer.startRegistry(start, bundle.hooks('init-registry'), context.log);
  await context.session.store.change({ fields: { registry } });
}
