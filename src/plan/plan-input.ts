import type { DesiredCluster } from '../model/desired.js';
import type { ImageChoice } from '../model/image.js';
import type { Live } from '../model/observed.js';
import type { Request } from '../model/plan-request.js';
import type { ClusterRecord } from '../model/record.js';

/** All that a planner knows. */
export interface Situation {
  readonly desired: DesiredCluster;
  readonly record: ClusterRecord;
  readonly live: Live;
  readonly request: Request;
  /** Without it, there are no cluster images. */
  readonly images?: ImageChoice;
}
