import type { HostHealth, Service } from '../model/health.js';
import { parseRegistry } from './registry.js';

const SETTLE_SECONDS = 5;
const SHIM_UNIT = 'image-cri-shim';

/** Parses the lines of `health.sh`. `all` gives the values of each line with a key. */
export function parseHealth(all: (key: string) => string[]): HostHealth | undefined {
  const [kubeletName] = all('kubelet-name');
  if (kubeletName === undefined) return undefined;
  const services = all('service').map(parseService);
  const runtimes = services.filter(({ unit }) => unit !== 'kubelet' && unit !== SHIM_UNIT);
  return {
    kubelet: services.find(({ unit }) => unit === 'kubelet'),
    runtime:
      runtimes.find(({ state }) => state === 'running') ??
      runtimes.find(({ startsAtBoot }) => startsAtBoot) ??
      runtimes[0],
    shim: services.find(({ unit }) => unit === SHIM_UNIT),
    kubeletName: kubeletName.toLowerCase(),
    missingFiles: all('missing'),
    disks: all('disk').map((line) => {
      const [percent, mode, ...path] = line.split(' ');
      return { mountPoint: path.join(' '), usedPercent: Number(percent) || 0, isReadOnly: mode === 'ro' };
    }),
    etcdQuotaBytes: Number(all('etcd-quota').at(-1)) || undefined,
    registry: parseRegistry(all),
  };
}

function parseService(line: string): Service {
  const [id = '', active, sub = '', fileState, restarts, ageSeconds] = line.split(' ');
  // A service that keeps exiting is seen to run for a moment after each restart.
  const hasJustCrashed = active !== 'inactive' && Number(restarts) > 0 && Number(ageSeconds) < SETTLE_SECONDS;
  const isFailing = active === 'failed' || sub.startsWith('auto-restart') || hasJustCrashed;
  return {
    unit: id.replace(/\.service$/, ''),
    state: isFailing ? 'failing' : active === 'inactive' ? 'stopped' : 'running',
    startsAtBoot: fileState !== 'disabled',
  };
}
