import { type RecordChange, withChange } from '../model/record.js';
import { assumeLive } from './inventory/assume-offline.js';
import { inEffect } from './inventory/effective-config.js';
import { refreshRecord } from './inventory/record-updates.js';
import type { Situation } from './plan-input.js';
import { chooseImages, type InspectedImages } from './software/choose-images.js';

/** A planner's input, whose record already has what was `learned`, though nothing has been saved. */
export interface Survey extends Situation {
  readonly learned: RecordChange;
}

/** The one way from what was read and observed to a planner's input, online or not. */
export function buildPlanInput(given: Omit<Situation, 'images'>, inspected?: InspectedImages): Survey {
  const learned = refreshRecord(given);
  const record = withChange(given.record, learned);
  const images = chooseImages(given, inspected);
  return { ...given, desired: inEffect(given.desired, record, images?.current), record, images, learned };
}

/** With nothing contacted. Hosts that are to be forced are taken to be dead. */
export function buildOfflineInput(given: Omit<Situation, 'live' | 'images'>, now: number): Survey {
  const { record, request } = given;
  const desired = inEffect(given.desired, record, record.images);
  return buildPlanInput({ ...given, live: assumeLive(desired, record, request.force ?? [], now) });
}
