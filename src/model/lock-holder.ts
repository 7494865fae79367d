import * as z from 'zod';
import { Refusal } from './problem.js';

/** A run that holds the cluster's lock. */
export interface LockHolder {
  /** The ID of its state folder. */
  readonly folder: string;
  readonly who: string;
  readonly command: string;
  readonly since: string;
  readonly step?: string;
  /** It stops when another run asks, as `watch` does. */
  readonly givesWay?: boolean;
}

/** A lock that does not say who holds it is still held, so a field that is missing or damaged gets a placeholder. */
const holder = z.looseObject({
  folder: z.string().catch(''),
  who: z.string().catch('somebody'),
  command: z.string().catch('?'),
  since: z.string().catch('an unknown time'),
  step: z.string().optional().catch(undefined),
  givesWay: z.boolean().optional().catch(undefined),
});

export function parseHolder(text: string | undefined): LockHolder | undefined {
  if (text === undefined || text.trim() === '') return undefined;
  try {
    return holder.parse(JSON.parse(text));
  } catch {
    return holder.parse({});
  }
}

export function heldBy({ who, command, since, step }: Omit<LockHolder, 'folder'>): Refusal {
  return new Refusal({
    code: 'locked',
    message: `The cluster is locked: ${who} has been running "${command}" since ${since}${step ? `, and is at step ${step}` : ''}.`,
    next: 'Wait for it, or let muster wait with --lock-timeout 10m. A lock ends with its process.',
  });
}
