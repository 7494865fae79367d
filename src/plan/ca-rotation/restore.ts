import { advice, muster } from '../../model/advice.js';
import type { BackupHeader } from '../../model/backup.js';
import type { Problem } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import type { StepTarget } from '../../model/step.js';
import { fingerprintOf } from '../../util/pem.js';
import type { PlanBuilder } from '../builder.js';

/** Whether the backup holds another CA than the one that every host is sure to trust. */
function hasOtherCa({ identity, caRotation }: ClusterRecord, { files }: BackupHeader): boolean {
  const held = files['/etc/kubernetes/pki/ca.crt'];
  if (!identity?.caHistory || held === undefined) return false;
  const keepsOld = caRotation && !caRotation.isUndo && caRotation.phase !== 'dropping';
  return fingerprintOf(atob(held)) !== (keepsOld ? caRotation.from : (caRotation?.to ?? identity.caHistory.at(-1)));
}

/** A master that has its files keeps today's CAs. A blank one would get the backup's, which were replaced for a reason. */
export function checkBlankSeed(name: string, record: ClusterRecord, header: BackupHeader): Problem | undefined {
  if (!hasOtherCa(record, header)) return undefined;
  return {
    code: 'former-ca',
    message: `${name} is blank, and the backup of ${header.takenAt} holds other CAs than the hosts trust. Nothing was stopped.`,
    next: advice`First restore one that holds them, such as a snapshot that ${muster('certs rotate-ca')} saved. Then restore this one.`,
  };
}

/** The backup's pods start again, and may do so before the controller manager has given them today's CA. */
export function addPodRestart(
  record: ClusterRecord,
  header: BackupHeader,
  seed: StepTarget,
  builder: PlanBuilder,
): void {
  if (!hasOtherCa(record, header)) return;
  builder.add({ kind: 'restart-pods', ...seed, detail: "those of the system's priority" }, builder.steps);
  builder.warn(
    'The backup is from before the CAs were replaced. Afterwards, restart any other pod that calls the API.',
  );
}
