import { certSans } from '../../model/kubeadm.js';
import type { ApiVip } from '../../model/settings.js';
import { isSameJson } from '../../util/equal.js';
import type { PlanInput } from '../plan-input.js';

/**
 * The VIP that the masters are to have before any rollout. An edit to `apiVip` counts only in an apply, and only once
 * the certificates have followed it. Until then it is the one on record.
 */
export function activeVip({ desired, record, request }: PlanInput): ApiVip | undefined {
  const { identity, documents } = record;
  const hasCertificates = !documents || isSameJson(certSans(documents), certSans(desired.userKubeadm));
  return !identity || (request.kind === 'clusterfile' && hasCertificates) ? desired.settings.apiVip : record.apiVip;
}
