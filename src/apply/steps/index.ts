import type { Step } from '../../model/step.js';
import type { StepContext } from '../step-context.js';
import { installAddon } from './addons/install.js';
import { uninstallAddon } from './addons/uninstall.js';
import { awaitNetwork } from './addons/wait.js';
import { createAuthorities, endRotation, publishAuthorities } from './ca-rotation/cluster.js';
import { changeAuthorities, reissueKubelet } from './ca-rotation/hosts.js';
import { restartSystemPods } from './ca-rotation/restart-pods.js';
import { endRestore, markMaster, reconcile, restartKubelet } from './etcd/after-restore.js';
import { clearAlarm, compactEtcd, defragmentMember } from './etcd/defrag.js';
import { removeMember } from './etcd/member-remove.js';
import { recoverEtcd } from './etcd/recover.js';
import { restoreEtcd, stopControlPlane, uploadBackup } from './etcd/restore.js';
import { takeSnapshot } from './etcd/snapshot.js';
import { powerOff } from './failover/power-off.js';
import { releasePod } from './failover/release-pod.js';
import { markNode, placeFiles } from './group.js';
import { runHook } from './hook.js';
import { installApplication } from './images/application.js';
import { copyImages } from './images/copy.js';
import { install, runImageCommands, upload } from './images/install.js';
import { pullImages } from './images/pull.js';
import { fillRegistry, startRegistry } from './images/registry.js';
import { updateBalancer } from './join/balancer.js';
import { setApiAddress, setRegistryAddress } from './join/hosts-file.js';
import { join } from './join/join.js';
import { prePull } from './join/pre-pull.js';
import { undoJoin } from './join/undo.js';
import {
  certifyEndpoint,
  checkEndpoint,
  finishEndpoint,
  retireEndpoint,
  storeEndpoint,
  switchEndpoint,
} from './move/endpoint.js';
import { copyEtcdData, openDetours, updateMember } from './move/etcd.js';
import { finishMove, moveHost } from './move/host.js';
import { confirmLoss } from './remove/confirm-loss.js';
import { cordon, returnToService } from './remove/cordon.js';
import { deleteNode, forceRemove } from './remove/delete-node.js';
import { drain } from './remove/drain.js';
import { liftFence, raiseFence } from './remove/fence.js';
import { endCluster, forget } from './remove/forget.js';
import { wipe } from './remove/wipe.js';
import { repairHost } from './repair-host.js';
import { cancelUpgrade } from './rollout/cancel-upgrade.js';
import { rewriteSecrets, setEncryption, storeEncryption } from './rollout/encryption.js';
import { keepingLifetime } from './rollout/keep-lifetime.js';
import { reconfigure } from './rollout/reconfigure.js';
import { renewCertificates, renewKubelet } from './rollout/renew.js';
import { upgradeControlPlane, upgradeKubelet } from './rollout/upgrade.js';
import { uploadConfig } from './rollout/upload-config.js';
import { importImages } from './stock/import-images.js';
import { installRelease, uploadRelease } from './stock/install.js';
import { configureRegistries } from './stock/registries.js';
import { configureFirewall, setUpHost } from './stock/setup.js';
import { awaitHost } from './upkeep/await-host.js';
import { beginMaintenance, endMaintenance } from './upkeep/maintenance.js';
import { cancelReboot, checkHealth, reboot, runCommand } from './upkeep/reboot.js';
import { configureVip, confirmVip, releaseVip, removeVip } from './vip.js';

/** Each step checks again that it is safe, records its intent, acts, and reads the result back. Each may be repeated. */
export function runStep(step: Step, context: StepContext): Promise<void> {
  switch (step.kind) {
    case 'init':
    case 'join':
      return keepingLifetime(join(step, context), context);
    case 'pre-pull':
      return prePull(step, context);
    case 'undo-join':
      return undoJoin(context, step);
    case 'balancer':
      return updateBalancer(step.masters, context);
    case 'cordon':
      return cordon(step, context);
    case 'drain':
      return drain(step, context);
    case 'uncordon':
      return returnToService(context, step.endsReboot && { reboot: undefined });
    case 'cancel-removal':
      return returnToService(context);
    case 'begin-maintenance':
      return beginMaintenance(context);
    case 'end-maintenance':
      return endMaintenance(step, context);
    case 'check-health':
      return checkHealth(step, context);
    case 'run-command':
      return runCommand(step, context);
    case 'reboot':
      return reboot(step, context);
    case 'await-host':
      return awaitHost(step, context);
    case 'cancel-reboot':
      return cancelReboot(context);
    case 'hook':
      return runHook(step, context);
    case 'mark-node':
      return markNode(context);
    case 'place-files':
      return placeFiles(context);
    case 'set-encryption':
      return setEncryption(step, context);
    case 'store-encryption':
      return storeEncryption(step, context);
    case 'rewrite-secrets':
      return rewriteSecrets(step, context);
    case 'etcd-snapshot':
      return takeSnapshot(context);
    case 'etcd-compact':
      return compactEtcd(context);
    case 'etcd-defrag':
      return defragmentMember(step, context);
    case 'etcd-clear-alarm':
      return clearAlarm(context);
    case 'repair-host':
      return repairHost(step, context);
    case 'etcd-member-remove':
      return removeMember(step, context);
    case 'ssh-cleanup':
      return wipe(context, step);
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
      return endCluster(context);
    case 'etcd-recover':
      return recoverEtcd(step, context);
    case 'copy-etcd-data':
      return copyEtcdData(context);
    case 'move-host':
      return moveHost(context);
    case 'etcd-detour':
      return openDetours(step, context);
    case 'etcd-member-update':
      return updateMember(step, context);
    case 'finish-move':
      return finishMove(context);
    case 'certify-endpoint':
      return certifyEndpoint(step, context);
    case 'check-endpoint':
      return checkEndpoint(step, context);
    case 'store-endpoint':
      return storeEndpoint(step, context);
    case 'switch-endpoint':
      return switchEndpoint(context);
    case 'retire-endpoint':
      return retireEndpoint(step, context);
    case 'finish-endpoint':
      return finishEndpoint(context);
    case 'power-off':
      return powerOff(context);
    case 'release-pod':
      return releasePod(step, context);
    case 'point-registry':
      return setRegistryAddress(step, context);
    case 'point-endpoint':
      return setApiAddress(context);
    case 'upload':
      return upload(step, context);
    case 'registry':
      return fillRegistry(step, context);
    case 'start-registry':
      return startRegistry(step, context);
    case 'copy-images':
      return copyImages(step, context);
    case 'pull-images':
      return pullImages(step, context);
    case 'install':
      return install(step, context);
    case 'image-commands':
      return runImageCommands(step, context);
    case 'application':
      return installApplication(step, context);
    case 'install-release':
      return installRelease(step, context);
    case 'upload-release':
      return uploadRelease(step, context);
    case 'set-up-host':
      return setUpHost(step, context);
    case 'configure-firewall':
      return configureFirewall(step, context);
    case 'import-images':
      return importImages(step, context);
    case 'configure-registries':
      return configureRegistries(context);
    case 'configure-vip':
      return configureVip(step, context);
    case 'confirm-vip':
      return confirmVip(step, context);
    case 'release-vip':
      return releaseVip(context);
    case 'remove-vip':
      return removeVip(context);
    case 'install-addon':
      return installAddon(step, context);
    case 'uninstall-addon':
      return uninstallAddon(step, context);
    case 'await-network':
      return awaitNetwork(step, context);
    case 'upgrade-control-plane':
      return keepingLifetime(upgradeControlPlane(step, context), context);
    case 'upgrade-kubelet':
      return upgradeKubelet(step, context);
    case 'cancel-upgrade':
      return cancelUpgrade(step, context);
    case 'upload-config':
      return uploadConfig(step, context);
    case 'reconfigure':
      return keepingLifetime(reconfigure(step, context), context);
    case 'renew-certificates':
      return keepingLifetime(renewCertificates(step, context), context);
    case 'renew-kubelet':
      return renewKubelet(step, context);
    case 'create-ca':
      return createAuthorities(context);
    case 'trust-ca':
    case 'sign-with-ca':
    case 'serve-with-ca':
      return changeAuthorities(step.kind, context);
    case 'drop-ca':
      return keepingLifetime(changeAuthorities(step.kind, context), context);
    case 'publish-ca':
      return publishAuthorities(context);
    case 'reissue-kubelet':
      return reissueKubelet(context);
    case 'restart-pods':
      return restartSystemPods(context);
    case 'end-rotation':
      return endRotation(context);
    case 'restore-upload':
      return uploadBackup(step, context);
    case 'stop-control-plane':
      return stopControlPlane(step, context);
    case 'etcd-restore':
      return keepingLifetime(restoreEtcd(step, context), context);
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
