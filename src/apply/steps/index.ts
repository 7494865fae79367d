import type { Step } from '../../model/step.js';
import type { StepContext } from '../step-context.js';
import { updateBalancer } from './balancer.js';
import { confirmLoss } from './confirm-loss.js';
import { cancelRemoval, cordon } from './cordon.js';
import { deleteNode, forceRemove } from './delete-node.js';
import { drain } from './drain.js';
import { removeMember } from './etcd-member-remove.js';
import { recoverEtcd } from './etcd-recover.js';
import { saveSnapshot } from './etcd-snapshot.js';
import { liftFence, raiseFence } from './fence.js';
import { dissolve, forget } from './forget.js';
import { join } from './join.js';
import { powerOff } from './power-off.js';
import { releasePod } from './release-pod.js';
import { cleanUp } from './ssh-cleanup.js';

/** Each step checks again that it is safe, records its intent, acts, and reads the result back. Each may be repeated. */
export function runStep(step: Step, context: StepContext): Promise<void> {
  switch (step.kind) {
    case 'init':
    case 'join':
      return join(step, context);
    case 'balancer':
      return updateBalancer(step.masters, context);
    case 'cordon':
      return cordon(context);
    case 'drain':
      return drain(context);
    case 'cancel-removal':
      return cancelRemoval(context);
    case 'etcd-snapshot':
      return saveSnapshot(context);
    case 'etcd-member-remove':
      return removeMember(step, context);
    case 'ssh-cleanup':
      return cleanUp(context);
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
  }
}
