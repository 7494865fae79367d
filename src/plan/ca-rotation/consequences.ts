import { advice, muster, type Text } from '../../model/advice.js';
import type { CaDependants } from '../../model/ca-rotation.js';
import { formatList } from '../../util/words.js';
import type { PlanInput } from '../plan-input.js';
import type { RotationRequest } from './checks.js';

const MOST_NAMED = 20;

/** What the operator must reissue or restart themselves. `drops` says that this plan ends the rotation. */
export function describeConsequences(
  input: PlanInput,
  request: RotationRequest,
  drops: boolean,
  dependants: CaDependants | undefined,
): Text[] {
  if (request === 'undo')
    return [
      advice`A kubeconfig that was issued during the rotation stops working. Get another with: ${muster('kubeconfig')}`,
    ];

  const [finish, undo] = [muster('certs rotate-ca', '--finish'), muster('certs rotate-ca', '--undo')];
  const { stalePods = [], tokenSecrets = [] } = dependants ?? {};
  const when = drops ? 'After this plan' : 'After --finish';
  const signsKubelets = input.desired.kubeadm.kubelet.serverTLSBootstrap === true;
  return [
    !drops &&
      advice`The old CAs stay trusted, and all that uses them goes on working, until you run ${finish}. Until then you can go back with: ${undo}`,
    advice`${when}, no earlier kubeconfig or client certificate works, and no copy of a CA. Once the new CAs sign, get new ones with: ${muster('kubeconfig')}`,
    stalePods.length > 0 &&
      `${when}, a pod that calls the API loses it unless it was started after publish-ca. Restart those of these that do: ${formatList(stalePods, MOST_NAMED)}.`,
    tokenSecrets.length > 0 &&
      `${when}, these Secrets hold new tokens, and every copy of the old ones is refused: ${formatList(tokenSecrets, MOST_NAMED)}.`,
    signsKubelets &&
      "The kubelets' serving certificates stay from the old CA. On each host, delete kubelet-server-current.pem, restart the kubelet and approve its request.",
  ].filter((each) => each !== false);
}

/** For `status`. */
export function rotationWarnings({ record: { caRotation } }: PlanInput): Text[] {
  if (!caRotation) return [];
  const command = muster('certs rotate-ca', caRotation.isUndo ? '--undo' : '--finish');
  return [advice`A rotation of the CAs is unfinished, so both the old and the new are trusted. Run: ${command}`];
}
