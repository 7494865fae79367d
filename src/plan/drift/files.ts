import { stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';
import { checkRemovedFiles, describeFiles, findFileWork } from '../rollout/files.js';
import { Reconfiguration } from '../rollout/reconfigure.js';

/** Files that restart nothing are written on all hosts at once. A host that a rollout restarts gets them from that. */
export function repairFiles(host: WorkingHost, { builder, input }: Projection): void {
  const work = findFileWork(host, input);
  if (!work || new Reconfiguration(input).filesOn(host)) return;
  const problem = checkRemovedFiles(host, work, input);
  if (problem) return builder.block(host.address, problem);
  const { files } = work;
  const notes = describeFiles(files, host.facts);
  builder.add({ kind: 'place-files', files, ...stepTarget(host, 'its files change'), detail: '', notes });
}
