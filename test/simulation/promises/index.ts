import { unknownIsNeverAbsent } from './01-unknown-is-never-absent.js';
import { quorumIsKept } from './02-quorum-is-kept.js';
import { successIsObserved } from './03-success-is-observed.js';
import { everyWaitEnds } from './04-every-wait-ends.js';
import { credentialsStay } from './05-credentials-stay.js';
import { onlyOursIsDeleted } from './06-only-ours-is-deleted.js';
import { canBeKilled } from './07-can-be-killed.js';
import { secretsStayOut } from './08-secrets-stay-out.js';
import { thePrintedPlanRuns } from './09-the-printed-plan-runs.js';
import { refusalIsWhole } from './10-refusal-is-whole.js';
import { healthyMeansItWorks } from './11-healthy-means-it-works.js';
import { aBadChangeIsPutBack } from './12-a-bad-change-is-put-back.js';

export const PROMISES = [
  unknownIsNeverAbsent,
  quorumIsKept,
  successIsObserved,
  everyWaitEnds,
  credentialsStay,
  onlyOursIsDeleted,
  canBeKilled,
  secretsStayOut,
  thePrintedPlanRuns,
  refusalIsWhole,
  healthyMeansItWorks,
  aBadChangeIsPutBack,
];
