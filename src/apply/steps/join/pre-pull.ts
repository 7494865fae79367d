import { haproxyImage } from '../../../host/balancer/haproxy.js';
import { prePullConfig } from '../../../host/kubeadm/input.js';
import type { Machine } from '../../../host/machine.js';
import { PULL_MS } from '../../../host/puller.js';
import type { StepOf } from '../../../model/step.js';
import { kubeadmDocuments } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { newCluster } from './join.js';

export async function prePull(step: StepOf<'pre-pull'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { kubeadm = step.version, criSocket = '' } = await machine.inspectKubeadm();
  const config = prePullConfig({
    cluster: newCluster(step.version, context),
    host: step,
    documents: await kubeadmDocuments(context),
    kubeadmVersion: kubeadm,
    criSocket,
  });
  await context.awaitTurn('to pull images');
  context.announce('pulling images', PULL_MS);
  if (step.role === 'node') return pullForWorker(machine, config, context);
  const failure = await (context.record.images?.rootfs
    ? pullAsKubelet(machine, config)
    : machine.puller.pullForKubeadm(config));
  if (failure) context.warn(`${step.name} lacks an image, which it will try to get again as it joins: ${failure}`);
}

/** A failure is only logged, since the kubelet may have credentials that this lacks. */
async function pullForWorker({ puller }: Machine, config: string, { apiEndpoint, log }: StepContext): Promise<void> {
  const balancer = apiEndpoint.kind === 'haproxy' ? [haproxyImage(apiEndpoint.image)] : [];
  const listed = await puller.listForKubeadm(config).catch(() => []);
  const proxy = listed.filter((image) => image.includes('/kube-proxy:'));
  await puller.pullWithCtr([...balancer, ...proxy], log);
}

/** kubeadm would bypass a rootfs image's shim. */
async function pullAsKubelet({ puller }: Machine, config: string): Promise<string | undefined> {
  const result = await puller.pull(await puller.listForKubeadm(config));
  return result.kind === 'missing' ? `${result.image}: ${result.error}` : undefined;
}
