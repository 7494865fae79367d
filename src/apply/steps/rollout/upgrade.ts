import { UPGRADE_MS, type UpgradeSource } from '../../../host/upgrader.js';
import { UPLOAD_FOLDER } from '../../../host/uploads.js';
import { advice, muster } from '../../../model/advice.js';
import { OperatorError } from '../../../model/problem.js';
import type { InstalledImages } from '../../../model/record.js';
import { CONTROL_PLANE_PARTS, type Part } from '../../../model/rollout.js';
import type { StepOf } from '../../../model/step.js';
import { findMasterFault, requireHealthyEtcd, RESTART_TIMEOUT_MS, watchNode } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import { rootfsFolderOf } from '../../images/folders.js';
import { requireStaticImages } from '../../images/require-images.js';
import { whilePeersLive } from '../../peer-watch.js';
import type { StepContext } from '../../step-context.js';
import { withKubeletPatch } from '../group.js';
import { awaitServing, changeOrRollBack, explain, type Fault, findCrash, requireServing } from './health-gate.js';

type Upgrade = StepOf<'upgrade-control-plane' | 'upgrade-kubelet'>;

const ALL_PARTS: readonly Part[] = ['kubelet', ...CONTROL_PLANE_PARTS];

export async function upgradeControlPlane(step: StepOf<'upgrade-control-plane'>, context: StepContext): Promise<void> {
  const { store, desired } = context.session;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  await requireHealthyEtcd(context);
  if (!context.host.upgrading) await requireServing(context, ALL_PARTS);
  // kubeadm's rollback starts the old containers again.
  await requireStaticImages(context);
  await requireNoOutage(context);

  // Its manifests show the new version before kubeadm has finished, so only the record can tell that it has not.
  const { upgrading, upgradesFrom: recorded } = context.host;
  const { apiServer, groupKubelet } = await context.assertExpectedMachine(machine);
  const documents = await withKubeletPatch(machine, desired.kubeadm, groupKubelet);
  const upgradesFrom = upgrading ? recorded : apiServer?.version;
  await context.update({ upgrading: step.isFirst ? 'first' : 'further', upgradesFrom, updated: undefined });
  context.announce(`kubeadm upgrade ${step.isFirst ? 'apply' : 'node'}`, UPGRADE_MS);
  const upgrade = (): Promise<void> =>
    machine.upgrader.upgradeControlPlane(upgradeSourceOf(step, context), documents, step.isFirst, context.log);
  await quotingCrashes(context, () =>
    whilePeersLive(machine, context.host.etcdDataDir === undefined ? 'api' : { etcd: [] }, context, upgrade),
  );
  const fault = await awaitServing(context, {
    parts: ALL_PARTS,
    deadline: context.clients.clock.now() + RESTART_TIMEOUT_MS,
    also: () => findMasterFault(context, step.version),
  });
  if (fault) throw await failedUpgrade(fault, context);

  const { identity, images } = store.record;
  const fields = { identity: identity && { ...identity, version: step.version }, images: withNewRootfs(images, step) };
  await store.change({ fields, put: [{ ...context.host, upgrading: undefined, upgradesFrom: undefined }] });
}

function withNewRootfs(images: InstalledImages | undefined, { rootfs, version }: Upgrade): InstalledImages | undefined {
  const old = images?.rootfs?.reference;
  if (!images || old === undefined || rootfs === undefined || rootfs === old) return images;
  return { ...images, rootfs: { reference: rootfs, version }, superseded: [...(images.superseded ?? []), old] };
}

export async function upgradeKubelet(step: StepOf<'upgrade-kubelet'>, context: StepContext): Promise<void> {
  const { session, clients, log } = context;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const isWorker = context.host.role === 'node';
  const before = await machine.upgrader.inspectParts();
  // A master's control plane restarts with its kubelet, so it must be healthy first. The check is skipped if a killed
  // run left the kubelet stopped.
  if (!isWorker && before.some(({ part, serving }) => part === 'kubelet' && serving)) {
    await requireHealthyEtcd(context);
    await requireServing(context, ALL_PARTS);
  }
  if (!isWorker) await requireStaticImages(context);
  await requireNoOutage(context);
  if (context.host.updated) await context.update({ updated: undefined });
  const { groupKubelet } = await context.assertExpectedMachine(machine);
  const documents = await withKubeletPatch(machine, session.desired.kubeadm, groupKubelet);

  await changeOrRollBack(context, {
    change: 'kubelet',
    before,
    act: async () => {
      context.announce('upgrading the kubelet', UPGRADE_MS);
      await machine.upgrader.upgradeKubelet(upgradeSourceOf(step, context), documents, isWorker, log);
      const checkNode = watchNode(context, step.version);
      return {
        parts: isWorker ? ['kubelet'] : ALL_PARTS,
        deadline: clients.clock.now() + RESTART_TIMEOUT_MS,
        also: async () => (await checkNode()) ?? (isWorker ? undefined : findMasterFault(context)),
      };
    },
    next: advice`It has its old kubelet, and stays cordoned. Correct the cause, and run: ${muster('apply')}`,
  });
  if (step.uploaded) await machine.uploads.clear();
}

/** kubeadm reports only that a part did not start, and its rollback deletes the log, so we read the log meanwhile. */
async function quotingCrashes(context: StepContext, upgrade: () => Promise<void>): Promise<void> {
  const ended = new AbortController();
  const crash = findCrash(context, ended.signal).catch(() => undefined);
  try {
    await upgrade().finally(() => ended.abort());
  } catch (error) {
    const cause = await crash;
    if (!(error instanceof OperatorError) || cause === undefined) throw error;
    throw new OperatorError({ ...error.problem, message: `${error.message}\nMeanwhile, ${cause}` });
  }
  await crash;
}

/** There is no rollback after kubeadm has finished, because the new API server may have written to etcd. */
async function failedUpgrade(fault: Fault, context: StepContext): Promise<OperatorError> {
  const { name } = context.host;
  return new OperatorError({
    code: 'unconfirmed',
    message: `After its upgrade, ${name} does not serve: ${await explain(fault, context)}\nA control plane is never downgraded. The upgrade stops here.`,
    next: advice`Correct the cause, and run: ${muster('apply')}`,
  });
}

function upgradeSourceOf(
  { version, rootfs, uploaded }: Upgrade,
  { session: { desired }, record }: StepContext,
): UpgradeSource {
  if (rootfs !== undefined) return { kind: 'image', version, folder: `${rootfsFolderOf(record)}/bin` };
  if (uploaded) return { kind: 'uploaded', version, folder: UPLOAD_FOLDER };
  return { kind: 'prepared', version, installCommand: desired.settings.upgrade.installCommand };
}
