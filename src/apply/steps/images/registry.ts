import { HOOK_MS } from '../../../host/installer.js';
import type { StepOf } from '../../../model/step.js';
import { HostImages } from '../../images/host-images.js';
import type { StepContext } from '../../step-context.js';

/** Fills the registry from the local image cache, so that it can move without the host that ran it before. */
export async function startRegistry(step: StepOf<'registry'>, context: StepContext): Promise<void> {
  const [{ registryTree }, { htpasswdLine, registrySettings }] = await Promise.all([
    import('../../../image/render/trees.js'),
    import('../../../image/render/registry-settings.js'),
  ]);
  const hostImages = await HostImages.open(step.images, context);
  const settings = await registrySettings(await hostImages.rootfsTree());
  await hostImages.send(
    registryTree([...hostImages.images, ...(await hostImages.unpackAlso(step.applications))]),
    `${hostImages.rootfs}/registry`,
  );

  const registry = { address: step.host, domain: settings.domain, target: settings.ip ?? step.nodeAddress };
  await hostImages.machine.setHostsEntry(registry.domain, registry.target, false);
  const start = {
    rootfs: hostImages.rootfs,
    data: settings.data,
    port: settings.port,
    htpasswd: await htpasswdLine(settings),
  };
  context.announce('starting the registry', HOOK_MS);
  await hostImages.machine.installer.startRegistry(start, hostImages.hooks('init-registry'), context.log);
  await context.session.store.change({ fields: { registry } });
}
