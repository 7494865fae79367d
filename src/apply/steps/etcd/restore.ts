import { UPLOAD_MS } from '../../../host/exec/runner.js';
import { REBUILD_MS } from '../../../host/local-etcd.js';
import { encryptionOfBackup } from '../../../model/encryption.js';
import { hooksDueAfterJoin } from '../../../model/hook.js';
import { etcdDataDir, kubeletFolders } from '../../../model/kubeadm.js';
import type { StepOf } from '../../../model/step.js';
import { restoredSeed, withPhasesAfterRestore } from '../../../plan/etcd/restore.js';
import { confirmSoleMember } from '../../checks.js';
import { requireControlPlaneImages, requireStaticImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { prepareForGroup, withKubeletPatch } from '../group.js';
import { readFootprint } from '../join/footprint.js';
import { requireRestoreTool } from './restore-tool.js';

/** Proves all that the restore needs, before anything is stopped. */
export async function uploadBackup(step: StepOf<'restore-upload'>, context: StepContext): Promise<void> {
  const { backup, record } = context;
  const { restore, host: address, name, nodeAddress } = step;
  const { machine, facts } = await context.inspect({ whenIdle: true });
  const probe = { facts, hostKey: machine.hostKey, login: machine.login };
  const seed = restoredSeed(record, { address, name, nodeAddress }, probe);
  const input = await kubeadmInputFor(seed, machine, await kubeadmDocuments(context), context);
  await requireStaticImages(context);
  await requireControlPlaneImages(input, context);
  await requireRestoreTool(machine, restore.token, context, input);

  context.announce('uploading the backup', UPLOAD_MS);
  await machine.etcd.receive(restore.token, backup.header.files, backup.snapshot());
  context.announce('trying the restore in a folder of its own', REBUILD_MS);
  await machine.etcd.tryRestore(restore.token, context.log);
}

export async function stopControlPlane({ restore }: StepOf<'stop-control-plane'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.session.store.change({ fields: { restore: { ...restore, phase: 'begun' }, recovery: undefined } });
  context.announce('stopping the control plane', REBUILD_MS);
  await machine.etcd.stop(context.host, restore.token, context.log);
}

export async function restoreEtcd(step: StepOf<'etcd-restore'>, context: StepContext): Promise<void> {
  const { store, desired } = context.session;
  const { restore, fates, host: address, name, nodeAddress } = step;
  const machine = await context.connect();
  const facts = await context.assertExpectedMachine(machine);
  const dataDir = etcdDataDir(desired.kubeadm);
  // On a blank machine the restore is also its join, unless an earlier attempt has already written our files.
  const isJoin = facts.kubernetesFiles.length === 0 && store.record.hosts.get(address)?.machineId !== facts.machineId;
  const folders = [...(facts.folders ?? []), ...kubeletFolders(await kubeadmDocuments(context), 'init')];
  const seed = {
    etcdDataDir: dataDir,
    ...restoredSeed(
      store.record,
      { address, name, nodeAddress },
      { facts, hostKey: machine.hostKey, login: machine.login },
    ),
    ...(facts.kubernetesFiles.length === 0 && hooksDueAfterJoin(desired.settings, 'master')),
    ...(isJoin && (await readFootprint(machine, folders, dataDir))),
  };
  const encryption = encryptionOfBackup(context.backup.header);
  await store.change({
    fields: { restore: { ...restore, phase: 'begun' }, recovery: undefined, encryption },
    put: [seed],
  });

  const shared = await kubeadmDocuments(context);
  const documents = await (facts.kubernetesFiles.length === 0
    ? prepareForGroup(machine, shared, context)
    : withKubeletPatch(machine, shared, facts.groupKubelet));
  context.announce('restoring etcd', REBUILD_MS);
  const input = await kubeadmInputFor(seed, machine, documents, context);
  await machine.etcd.restore(input, restore.token, context.log);
  const member = await confirmSoleMember(context);

  const put = [
    { ...seed, memberId: member?.id, peerUrls: member?.peerUrls },
    ...withPhasesAfterRestore(store.record, fates),
  ];
  await store.change({ fields: { restore: { ...restore, phase: 'restored' } }, put });
}
