import { Refusal } from './problem.js';

/** A run that holds the cluster's lock. */
export interface Holder {
  /** The ID of its state folder. */
  readonly folder: string;
  readonly who: string;
  readonly command: string;
  readonly since: string;
  readonly step?: string;
  /** It stops when another run asks, as `watch` does. */
  readonly givesWay?: boolean;
}

export function parseHolder(text: string | undefined): Holder | undefined {
  if (text === undefined || text.trim() === '') return undefined;
  const unknown = { folder: '', who: 'somebody', command: '?', since: 'an unknown time' };
  try {
    return { ...unknown, ...(JSON.parse(text) as Partial<Holder>) };
  } catch {
    return unknown;
  }
}

export function heldBy({ who, command, since, step }: Omit<Holder, 'folder'>): Refusal {
  return new Refusal({
    code: 'locked',
    message: `The cluster is locked: ${who} has been running "${command}" since ${since}${step ? `, and is at step ${step}` : ''}.`,
    next: 'Wait for it, or let muster wait with --lock-timeout 10m. A lock ends with its process.',
  });
}
