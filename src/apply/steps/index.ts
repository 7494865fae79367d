import type { Step } from '../../model/step.js';
import type { StepContext } from '../step-context.js';
import { installApplication } from './application.js';
import { updateBalancer } from './balancer.js';
import { confirmLoss } from './confirm-loss.js';
import { cancelRemoval, cordon } from './cordon.js';
import { deleteNode, forceRemove } from './delete-node.js';
import { drain } from './drain.js';
import { removeMember } from './etcd-member-remove.js';
import { recoverEtcd } from './etcd-recover.js';
import { restoreEtcd, stopControlPlane, uploadBackup } from './etcd-restore.js';
import { saveSnapshot } from './etcd-snapshot.js';
import { liftFence, raiseFence } from './fence.js';
import { dissolve, forget } from './forget.js';
import { install, runImageCommands, upload } from './install.js';
import { join } from './join.js';
import { pointEndpoint, pointRegistry } from './point-name.js';
import { powerOff } from './power-off.js';
import { endRestore, markMaster, reconcile, restartKubelet } from './reconcile.js';
import { reconfigure, uploadConfig } from './reconfigure.js';
import { startRegistry } from './registry.js';
import { releasePod } from './release-pod.js';
import { renewCertificates, renewKubelet } from './renew.js';
import { cleanUp } from './ssh-cleanup.js';
import { undoJoin } from './undo-join.js';
import { upgradeControlPlane, upgradeKubelet } from './upgrade.js';

/** Each step checks again that it is safe, records its intent, acts, and reads the result back. Each may be repeated. */
export function runStep(step: Step, context: StepContext): Promise<void> {
  switch (step.kind) {
    case 'init':
    case 'join':
      return join(step, context);
    case 'undo-join':
      return undoJoin(context, step);
    case 'balancer':
      return updateBalancer(step.masters, context);
    case 'cordon':
      return cordon(step, context);
    case 'drain':
      return drain(step, context);
    case 'uncordon':
    case 'cancel-removal':
      return cancelRemoval(context);
    case 'etcd-snapshot':
      return saveSnapshot(context);
    case 'etcd-member-remove':
      return removeMember(step, context);
    case 'ssh-cleanup':
      return cleanUp(context, step);
    case 'delete-node':
      return deleteNode(context);
    case 'confirm-loss':
      return confirmLoss(step, context);
    case 'fence':
      return raiseFence(step, context);
    case 'force-remove':
      return forceRemove(step, context);
    case 'lift-fence':
      return liftFence(step, context);
    case 'forget':
      return forget(context);
    case 'dissolve':
      return dissolve(context);
    case 'etcd-recover':
      return recoverEtcd(step, context);
    case 'power-off':
      return powerOff(context);
    case 'release-pod':
      return releasePod(step, context);
    case 'point-registry':
      return pointRegistry(step, context);
    case 'point-endpoint':
      return pointEndpoint(context);
    case 'upload':
      return upload(step, context);
    case 'registry':
      return startRegistry(step, context);
    case 'install':
      return install(step, context);
    case 'image-commands':
      return runImageCommands(step, context);
    case 'application':
      return installApplication(step, context);
    case 'upgrade-control-plane':
      return upgradeControlPlane(step, context);
    case 'upgrade-kubelet':
      return upgradeKubelet(step, context);
    case 'upload-config':
      return uploadConfig(step, context);
    case 'reconfigure':
      return reconfigure(step, context);
    case 'renew-certificates':
      return renewCertificates(step, context);
    case 'renew-kubelet':
      return renewKubelet(step, context);
    case 'restore-upload':
      return uploadBackup(step, context);
    case 'stop-control-plane':
      return stopControlPlane(step, context);
    case 'etcd-restore':
      return restoreEtcd(step, context);
    case 'reconcile':
      return reconcile(step, context);
    case 'restart-kubelet':
      return restartKubelet(context);
    case 'mark-master':
      return markMaster(context);
    case 'end-restore':
      return endRestore(context);
  }
}
