import { advice, muster } from '../../model/advice.js';
import { unfinishedRotation } from '../../model/ca-rotation.js';
import type { Problem } from '../../model/problem.js';
import { type ClusterRecord, type HostRecord, isInService } from '../../model/record.js';
import type { Blocked } from '../../model/step.js';
import { forceCommand } from '../inventory/explain.js';
import { type Inventory, isMaster, type MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { whyNotReady } from '../rollout/plan.js';

export type RotationRequest = 'begin' | 'finish' | 'undo';

export function checkRequest({ record }: PlanInput, request: RotationRequest): Problem | undefined {
  const { identity, caRotation, pendingDocuments, endpointChange, hosts, name } = record;
  if (!identity)
    return { code: 'no-cluster', message: `${name} has not been created.`, next: advice`Run: ${muster('apply')}` };
  if (caRotation?.isUndo)
    return request === 'undo' ? undefined : unfinishedRotation(caRotation, 'Nothing else is begun');
  if (caRotation?.phase === 'dropping' && request !== 'finish') {
    const next = advice`Run: ${muster('certs rotate-ca', '--finish')}`;
    return { code: 'past-no-return', message: 'A host has already dropped the old CAs.', next };
  }
  if (caRotation || isFinishRepeated(record, request)) return undefined;
  if (request !== 'begin') {
    const next = advice`To begin one, run: ${muster('certs rotate-ca')}`;
    return { code: 'no-rotation', message: 'No rotation of the CAs is under way.', next };
  }
  const isHalfway = ({ upgrading, outdated, movedFrom }: HostRecord): boolean =>
    Boolean(upgrading ?? outdated ?? movedFrom);
  if (!pendingDocuments && !endpointChange && ![...hosts.values()].some(isHalfway)) return undefined;
  const message = 'A rollout or a move is unfinished, and could not go on while the CAs are being replaced.';
  return { code: 'unfinished', message, next: advice`First run: ${muster('apply')}` };
}

/** `--finish` may have been killed between the end of the rotation and its last snapshot. */
export function isFinishRepeated({ identity, caRotation }: ClusterRecord, request: RotationRequest): boolean {
  return request === 'finish' && !caRotation && (identity?.caHistory?.length ?? 0) > 1;
}

/** A master that cannot take part stops the whole rotation. A worker holds up only its last phase. */
export function checkHosts(input: PlanInput, { entries }: Inventory, request: RotationRequest): Blocked[] {
  return entries.flatMap((entry) => {
    const problem = checkHost(entry, input, request);
    return problem ? [{ host: entry.address, ...problem }] : [];
  });
}

function checkHost(entry: MatchedHost, input: PlanInput, request: RotationRequest): Problem | undefined {
  const { name, recorded, facts } = entry;
  if (recorded?.phase === 'joining') {
    const next = advice`Finish that with ${muster('apply')}, or run: ${muster('node remove', name)}`;
    return { code: 'not-fit-for-rollout', message: `${name} has not finished joining.`, next };
  }
  if (!recorded || !isInService(recorded)) return undefined;
  if (facts?.lacksCaKey) {
    const message = `${name} lacks the CA's key, so the cluster's certificates are issued somewhere else.`;
    return { code: 'not-fit-for-rollout', message, next: 'Replace the CA there.' };
  }

  // A host that a rotation has left halfway is expected not to be ready.
  const isHalfway = input.record.caRotation !== undefined && entry.access === 'logged-in' && facts?.ca !== undefined;
  const why = isHalfway ? undefined : whyNotReady(entry, input);
  if (why === undefined) return undefined;
  const waits = request === 'undo' ? 'The new CAs stay trusted' : 'The old CAs stay trusted';
  return {
    code: 'not-fit-for-rollout',
    message: `${name}: ${why}. ${isMaster(entry) ? 'No CA is changed while a master is down' : `${waits} until it is back`}.`,
    next: advice`Bring it back, and run this again. If it is gone for good, first run: ${forceCommand(entry)}`,
  };
}
