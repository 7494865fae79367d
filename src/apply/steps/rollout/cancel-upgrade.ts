import { advice, muster } from '../../../model/advice.js';
import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { minorOf } from '../../../model/version.js';
import type { StepContext } from '../../step-context.js';

export async function cancelUpgrade({ version }: StepOf<'cancel-upgrade'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  // The kubeadm of a run that was killed may still be at work.
  await context.awaitEarlierJob(machine);
  const found = (await context.assertExpectedMachine(machine)).apiServer?.version;
  if (found !== version) {
    throw new Refusal({
      code: 'downgrade',
      message: `Meanwhile ${context.host.name} has been upgraded to ${found}, and it is never downgraded.`,
      next: advice`To finish the upgrade, put that version back in the Clusterfile, and run: ${muster('apply')}`,
    });
  }
  await machine.upgrader.restoreKubeadm(context.log);
  const { kubeadm = version } = await machine.inspectKubeadm();
  if (minorOf(kubeadm) !== minorOf(version))
    context.warn(`${context.host.name} keeps kubeadm ${kubeadm}, since it has no copy of the one before.`);
  await context.update({ upgrading: undefined, upgradesFrom: undefined });
}
