import type { HostRecord } from '../../model/record.js';
import type { StepOf } from '../../model/step.js';
import type { Pod } from '../../model/workload.js';
import { sharedDocuments } from '../../plan/configuration.js';
import { kubeadmDocuments } from '../images/documents.js';
import { memberOrder } from '../member-order.js';
import type { StepContext } from '../step-context.js';
import { confirmCertificatesServed, confirmKubelet, confirmServing, requireHealthyEtcd } from './health.js';

/** From here on, hosts that join get the new configuration, and every member is marked as lacking it. */
export async function uploadConfig({ components }: StepOf<'upload-config'>, context: StepContext): Promise<void> {
  const { store, desired } = context.session;
  const machine = await context.reach();
  const order = await memberOrder(context.host, machine, await kubeadmDocuments(context), context);
  await machine.upgrader.uploadConfig(order, components.includes('kube-proxy'), context.log);

  const members = [...store.record.hosts.values()].filter(({ phase }) => phase === 'joined' || phase === 'removing');
  const put = members.map((host): HostRecord => {
    const own = components.filter((component) => component !== 'control-plane' || host.role === 'master');
    return { ...host, outdated: [...new Set([...(host.outdated ?? []), ...own])] };
  });
  await store.change({ fields: { documents: sharedDocuments(desired) }, put });
}

export async function reconfigure({ components }: StepOf<'reconfigure'>, context: StepContext): Promise<void> {
  const machine = await context.reach();
  if (components.includes('control-plane')) {
    await requireHealthyEtcd(context);
    const order = await memberOrder(context.host, machine, await kubeadmDocuments(context), context);
    await machine.upgrader.reconfigureControlPlane(order, context.log);
    await confirmServing(context);
    await confirmCertificatesServed(machine, context);
  }
  if (components.includes('kubelet')) {
    await machine.upgrader.reconfigureKubelet(context.session.desired.kubeadm, context.log);
    await confirmKubelet(context, (await context.node())?.lease?.stamp);
  }
  if (components.includes('kube-proxy')) await restartKubeProxy(context);
  await context.update({ outdated: undefined });
}

async function restartKubeProxy(context: StepContext): Promise<void> {
  const { pods } = context.world.kube;
  const find = async (): Promise<Pod | undefined> =>
    (await pods.list(context.host.name)).find(
      ({ namespace, labels }) => namespace === 'kube-system' && labels['k8s-app'] === 'kube-proxy',
    );
  const old = await find();
  if (!old) return;
  await pods.delete(old, 'gracefully');
  await context.confirm(120_000, async () => {
    const pod = await find();
    return pod?.ready && pod.uid !== old.uid ? undefined : 'kube-proxy has not started again';
  });
}
