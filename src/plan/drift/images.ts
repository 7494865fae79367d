import type { WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';
import { missingImages } from '../software/image-steps.js';

/** A patch image that is new in the Clusterfile is run on the hosts that have joined. */
export function addMissingPatches(host: WorkingHost, { input, images }: Projection): void {
  const missing = missingImages(host, input);
  if (missing.length > 0) images.runOn(host, missing);
}
