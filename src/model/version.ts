import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';

/** The 34 of `v1.34.3`. */
export function minorOf(version: string): number {
  return Number(/^v?1\.(\d+)/.exec(version)?.[1] ?? Number.NaN);
}

export const OLDEST_MINOR = 27;

/** A fence is a ValidatingAdmissionPolicy, which Kubernetes has from 1.30. */
export function canFence(version: string): boolean {
  return minorOf(version) >= 30;
}

/** In the order of semver, so `v1.34.0-rc.1` is before `v1.34.0`. An image tag that holds no version is before all. */
export function compareVersions(a: string, b: string): number {
  const parse = (text: string): string => coerce(text, { includePrerelease: true })?.version ?? '0.0.0';
  return compare(parse(a), parse(b));
}

/** What `muster init` writes. */
export const DEFAULT_KUBERNETES = 'v1.36.4';
