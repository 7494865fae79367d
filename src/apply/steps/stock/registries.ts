import { hasRegistries } from '../../../plan/drift/registries.js';
import type { StepContext } from '../../step-context.js';

export async function configureRegistries(context: StepContext): Promise<void> {
  const { registries = {} } = context.session.desired.settings;
  const machine = await context.connect();
  const isRead = await machine.releases.configureRegistries(registries);
  await context.awaitResult(0, async () =>
    hasRegistries(await context.assertExpectedMachine(machine), registries) ? undefined : 'its hosts.toml files differ',
  );
  if (isRead) return;
  context.warn(
    `registries has no effect on ${context.label.name} yet. It takes containerd, with its registry config_path set to /etc/containerd/certs.d.`,
  );
}
