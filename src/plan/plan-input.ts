import { type ApiEndpoint, apiEndpointOf } from '../model/api-endpoint.js';
import type { InspectedBundle } from '../model/bundle.js';
import type { DesiredCluster } from '../model/desired.js';
import type { ImageChoice } from '../model/image.js';
import type { Observed } from '../model/observed.js';
import type { PlanRequest } from '../model/plan-request.js';
import type { ClusterRecord } from '../model/record.js';
import { type SoftwareSource, softwareSourceOf } from '../model/software-source.js';

/** All that a planner knows. */
export interface PlanInput {
  readonly desired: DesiredCluster;
  readonly record: ClusterRecord;
  readonly observed: Observed;
  readonly request: PlanRequest;
  /** Without it, there are no cluster images. */
  readonly images?: ImageChoice;
  /** Absent without `install.bundle`, and offline. */
  readonly bundle?: InspectedBundle;
}

export function apiEndpoint({ desired, record, images }: PlanInput): ApiEndpoint {
  return apiEndpointOf(desired, { identity: record.identity, images: images?.current });
}

/** What a host gets that joins now. */
export function currentSoftware({ desired, record, images }: PlanInput): SoftwareSource {
  const source = softwareSourceOf(desired, images?.current.rootfs);
  return source.kind === 'release' && record.identity ? { ...source, version: record.identity.version } : source;
}

/** What the Clusterfile asks for, which may take an upgrade. */
export function wantedSoftware({ desired, images }: PlanInput): SoftwareSource {
  return softwareSourceOf(desired, images?.next ?? images?.current.rootfs);
}
