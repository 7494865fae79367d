import { prePullConfig } from '../../../host/kubeadm/input.js';
import { PULL_MS } from '../../../host/puller.js';
import type { StepOf } from '../../../model/step.js';
import { kubeadmDocuments } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { newCluster } from './join.js';

export async function prePull(step: StepOf<'pre-pull'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { joinFacts } = await machine.inspect(context.session.desired.kubeadm, true);
  const config = prePullConfig({
    cluster: newCluster(step.version, context),
    host: step,
    documents: await kubeadmDocuments(context),
    kubeadmVersion: joinFacts?.kubeadm ?? step.version,
    criSocket: joinFacts?.criSocket ?? '',
  });
  context.announce('pulling images', PULL_MS);
  const failure = await machine.puller.pullForKubeadm(config);
  if (failure) context.warn(`${step.name} lacks an image, which its join will try to get again: ${failure}`);
}
