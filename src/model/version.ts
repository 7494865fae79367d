/** The 34 of `v1.34.3`. */
export function minorOf(version: string): number {
  return Number(/^v?1\.(\d+)/.exec(version)?.[1] ?? Number.NaN);
}

export const OLDEST_MINOR = 27;

/** A fence is a ValidatingAdmissionPolicy, which Kubernetes has from 1.30. */
export function canFence(version: string): boolean {
  return minorOf(version) >= 30;
}

export function compareVersions(a: string, b: string): number {
  return a.replace(/^v/, '').localeCompare(b.replace(/^v/, ''), 'en', { numeric: true });
}
