import type { Supply } from '../../host/upgrader.js';
import type { StepOf } from '../../model/step.js';
import { dataFolderOf } from '../images/bundle.js';
import type { StepContext } from '../step-context.js';
import { confirmKubelet, confirmServing, requireHealthyEtcd } from './health.js';

type Upgrade = StepOf<'upgrade-control-plane' | 'upgrade-kubelet'>;

export async function upgradeControlPlane(step: StepOf<'upgrade-control-plane'>, context: StepContext): Promise<void> {
  const { store, desired } = context.session;
  const machine = await context.reach();
  if (context.host.upgrading) context.progress('waiting for any kubeadm that an earlier run left running');
  await machine.awaitJob();
  await requireHealthyEtcd(context);

  // Its manifests show the new version before kubeadm has finished, so only the record can tell that it has not.
  await context.update({ upgrading: step.isFirst ? 'first' : 'further' });
  context.progress(`kubeadm upgrade ${step.isFirst ? 'apply' : 'node'}`);
  await machine.upgrader.upgradeControlPlane(supplyOf(step, context), desired.kubeadm, step.isFirst, context.log);
  await confirmServing(context, step.version);

  const { identity, images } = store.record;
  const old = images?.rootfs?.reference;
  const replaced = images &&
    step.rootfs !== undefined &&
    old !== undefined &&
    old !== step.rootfs && {
      images: {
        ...images,
        rootfs: { reference: step.rootfs, version: step.version },
        superseded: [...(images.superseded ?? []), old],
      },
    };
  const fields = { identity: identity && { ...identity, version: step.version }, ...replaced };
  await store.change({ fields, put: [{ ...context.host, upgrading: undefined }] });
}

export async function upgradeKubelet(step: StepOf<'upgrade-kubelet'>, context: StepContext): Promise<void> {
  const machine = await context.reach();
  const isWorker = context.host.role === 'node';
  // A master's control plane restarts with its kubelet.
  if (!isWorker) await requireHealthyEtcd(context);
  await machine.upgrader.upgradeKubelet(
    supplyOf(step, context),
    context.session.desired.kubeadm,
    isWorker,
    context.log,
  );
  await confirmKubelet(context, undefined, step.version);
  if (!isWorker) await confirmServing(context);
}

function supplyOf({ version, rootfs }: Upgrade, { session: { desired } }: StepContext): Supply {
  const { installCommand } = desired.settings.upgrade;
  return { version, installCommand, rootfs: rootfs === undefined ? undefined : `${dataFolderOf(desired.name)}/rootfs` };
}
