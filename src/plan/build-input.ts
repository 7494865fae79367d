import { type RecordChange, withChange } from '../model/record.js';
import { assumeObserved } from './inventory/assume-offline.js';
import { effectiveConfig } from './inventory/effective-config.js';
import { recordUpdates } from './inventory/record-updates.js';
import type { PlanInput } from './plan-input.js';
import { chooseImages, type InspectedImages } from './software/choose-images.js';
import { respell } from './software/respell.js';

/** A planner's input, whose record already has the `learned` changes, though they have not been saved. */
export interface GatheredInput extends PlanInput {
  readonly learned: RecordChange;
}

/** The one way from what was read and observed to a planner's input, online or not. */
export function buildPlanInput(given: Omit<PlanInput, 'images'>, inspected?: InspectedImages): GatheredInput {
  const updates = recordUpdates(given);
  const respellings = inspected?.respellings;
  const { fields, put = [] } = respellings
    ? respell(withChange(given.record, updates), given.desired, respellings)
    : {};
  const learned = { ...updates, fields: { ...updates.fields, ...fields }, put: [...(updates.put ?? []), ...put] };
  const record = withChange(given.record, learned);
  const images = chooseImages({ ...given, record }, inspected);
  return { ...given, desired: effectiveConfig(given.desired, record), record, images, learned };
}

/** With nothing contacted. Hosts that are to be forced are taken to be dead. */
export function buildOfflineInput(given: Omit<PlanInput, 'observed' | 'images'>, now: number): GatheredInput {
  const { record, request } = given;
  const desired = effectiveConfig(given.desired, record);
  return buildPlanInput({ ...given, observed: assumeObserved(desired, record, request.force ?? [], now) });
}
