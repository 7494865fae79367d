import type { DesiredCluster } from '../model/desired.js';
import type { ImageChoice } from '../model/image.js';
import type { Observed } from '../model/observed.js';
import type { PlanRequest } from '../model/plan-request.js';
import type { ClusterRecord } from '../model/record.js';

/** All that a planner knows. */
export interface PlanInput {
  readonly desired: DesiredCluster;
  readonly record: ClusterRecord;
  readonly observed: Observed;
  readonly request: PlanRequest;
  /** Without it, there are no cluster images. */
  readonly images?: ImageChoice;
}
