import { SETUP_MS } from '../../../host/setup/configurer.js';
import type { StepOf } from '../../../model/step.js';
import { rulesOn } from '../../../plan/setup/firewalls.js';
import { listSetupChanges } from '../../../plan/setup/host.js';
import { isSameJson } from '../../../util/equal.js';
import type { StepContext } from '../../step-context.js';

export async function setUpHost({ setup }: StepOf<'set-up-host'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  context.announce('set up', SETUP_MS);
  await machine.configurer.setUp(setup, context.log);
  await context.awaitResult(0, async () => {
    const [change] = listSetupChanges(await context.assertExpectedMachine(machine), setup);
    return change && `it has yet to ${change}`;
  });
}

export async function configureFirewall({ rules }: StepOf<'configure-firewall'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await machine.configurer.configureFirewall(rules, context.log);
  await context.awaitResult(0, async () =>
    isSameJson(rulesOn(await context.assertExpectedMachine(machine)), rules) ? undefined : 'its rules differ',
  );
}
