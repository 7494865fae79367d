import type { Authorities } from '../../../host/authorities.js';
import type { Machine } from '../../../host/machine.js';
import type { CaRotation } from '../../../model/ca-rotation.js';
import { saveIfChanged } from '../../../session/record-store.js';
import type { StepContext } from '../../step-context.js';

export function rotationOf({ record: { caRotation }, label }: StepContext): CaRotation {
  if (!caRotation) throw new Error(`The step ${label.kind} belongs only in a rotation of the CAs.`);
  return caRotation;
}

export function recordRotation(change: Partial<CaRotation>, context: StepContext): Promise<void> {
  return saveIfChanged(context.session.store, { fields: { caRotation: { ...rotationOf(context), ...change } } });
}

export function authoritiesOn(machine: Machine, context: StepContext): Authorities {
  return machine.authorities(context.identity);
}

/** The CAs that the masters trust now. */
export async function readTrusted(context: StepContext): Promise<string> {
  reroute(context);
  return (await context.clients.kube.access()).ca;
}

/** Our own credentials come from a master, and are read again with each new route. */
export function reroute({ clients }: StepContext): void {
  clients.kube.reroute();
  clients.etcd.reroute();
}
