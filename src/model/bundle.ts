import { advice, muster } from './advice.js';
import type { Problem } from './problem.js';

/** A container image for one architecture, as an OCI archive of its own. */
export interface BundledImage {
  /** In full, as containerd has it: `docker.io/library/haproxy:lts-alpine`. */
  readonly name: string;
  readonly architecture: string;
  readonly sha256: string;
  /** A part of the control plane, which no worker needs. */
  readonly mastersOnly?: true;
}

/** What a bundle says that it holds. */
export interface BundleContents {
  /** From each URL to the SHA-256 sum of its file. */
  readonly files: Readonly<Record<string, string>>;
  readonly images: readonly BundledImage[];
}

/** The bundle that `install.bundle` names. A plan that only removes hosts does without one that cannot be read. */
export type InspectedBundle = Readonly<{ contents: BundleContents; problem?: undefined } | { problem: Problem }>;

export function notInBundle(what: string): Problem {
  return {
    code: 'not-in-bundle',
    message: `The bundle that install.bundle names lacks ${what}.`,
    next: advice`Make it again from this Clusterfile, where there is internet access: ${muster('bundle', '-o', 'FILE')}`,
  };
}

/** Short, because a host lists one for each image that it has, in every observation. */
export function imageMark({ sha256 }: BundledImage): string {
  return sha256.slice(0, 12);
}
