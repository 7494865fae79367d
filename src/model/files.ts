import type { Group } from './group.js';
import { CONTROL_PLANE_PARTS } from './rollout.js';
import type { FileSettings, Settings } from './settings.js';

/** One of the Clusterfile's `files` that a host has been given, as it is now. */
export interface PlacedFile {
  readonly path: string;
  /** What it restarts. The host keeps this for when the file has left the Clusterfile. */
  readonly restart: readonly string[];
  /** It took the place of another file, which comes back when it is taken away. */
  readonly hasOriginal: boolean;
  /** Absent if somebody has deleted it. */
  readonly found?: {
    readonly sha256: string;
    readonly mode: number;
    /** Each by name and by number. */
    readonly user: readonly string[];
    readonly group: readonly string[];
  };
}

export function isControlPlanePart(name: string): boolean {
  return CONTROL_PLANE_PARTS.some((part) => part === name);
}

/** The files for a host of this group. On a worker they restart no part of the control plane. */
export function filesFor({ files = [] }: Settings, { roles }: Pick<Group, 'roles'>): FileSettings[] {
  const applies = (name: string): boolean => roles.includes('master') || !isControlPlanePart(name);
  return files
    .filter((file) => file.roles.some((role) => roles.includes(role)))
    .map((file) => ({ ...file, restart: file.restart.filter(applies) }));
}

export function formatMode(mode: number): string {
  return mode.toString(8).padStart(4, '0');
}

export function textOf({ content }: FileSettings): string {
  return new TextDecoder().decode(Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)));
}

/** For hiding them where a program repeats them. */
export function secretLines({ files = [] }: Settings): string[] {
  return files
    .filter(({ secret }) => secret)
    .flatMap((file) => textOf(file).split('\n'))
    .map((line) => line.trim());
}
