import type { DesiredCluster } from '../../model/desired.js';
import { DEFAULT_SETTINGS, POD_DELETION_POLICIES, type Settings } from '../../model/settings.js';
import { parseSubnet } from '../../util/address.js';
import { parseDuration } from '../../util/duration.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { readShape } from '../yaml/read-shape.js';
import { anything, boolean, choice, format, integer, list, record, text } from '../yaml/shape.js';
import type { Tree } from '../yaml/tree.js';
import { apiVipShape, type ClusterAddresses, readApiVip } from './api-vip.js';
import { imageReference } from './cluster-shape.js';
import { installShape, readInstall, readRegistries, registriesShape } from './install.js';

/** Node's timers overflow at 24.8 days, and then fire at once. */
const LONGEST_WAIT_MS = 24 * 86_400_000;

/** A text of several megabytes would overflow the stack of the regular expression that reads a duration. */
const LONGEST_DURATION_TEXT = 64;

const strict = { unknownKeys: 'error' } as const;

const duration = format('a duration with its unit, such as 90s or 5m, above zero and at most 24d', (written) => {
  const ms = written.length <= LONGEST_DURATION_TEXT ? parseDuration(written) : undefined;
  return ms && ms <= LONGEST_WAIT_MS ? ms : undefined;
});

export const settingsShape = record(
  {
    apiVersion: text,
    kind: text,
    metadata: anything,
    balancerImage: imageReference,
    nodeSubnet: format('a CIDR, such as 192.0.2.0/24', (cidr) => parseSubnet(cidr) && cidr),
    drain: record({ timeout: duration, waitForReplacements: boolean, deleteLocalData: boolean }, strict),
    nodeDownPodDeletionPolicy: choice(POD_DELETION_POLICIES),
    nodeDownVolumeDrivers: list(text),
    failover: record({ enabled: boolean, period: duration, maxUnhealthy: integer(0), powerOffCommand: text }, strict),
    upgrade: record({ maxUnavailable: integer(1), installCommand: text }, strict),
    install: installShape,
    apiVip: apiVipShape,
    registries: registriesShape,
  },
  strict,
);

/** `cluster` is what the other documents say. */
export function readSettings(
  document: Tree | undefined,
  cluster: ClusterAddresses & Pick<DesiredCluster, 'kubernetesVersion'>,
  report: Diagnostics,
): Settings {
  const fields = (document && readShape(settingsShape, document, 'Settings', report)) ?? {};
  const { apiVersion, kind, metadata, drain: drainFields, failover: failoverFields, upgrade, ...rest } = fields;
  const { apiVip, install, registries, ...plain } = rest;
  const { timeout: timeoutMs = DEFAULT_SETTINGS.drain.timeoutMs, ...drain } = drainFields ?? {};
  const { period: periodMs = DEFAULT_SETTINGS.failover.periodMs, ...failover } = failoverFields ?? {};
  return {
    ...DEFAULT_SETTINGS,
    ...plain,
    balancerImageIsChosen: plain.balancerImage !== undefined,
    drain: { ...DEFAULT_SETTINGS.drain, ...drain, timeoutMs },
    failover: { ...DEFAULT_SETTINGS.failover, ...failover, periodMs },
    upgrade: { ...DEFAULT_SETTINGS.upgrade, ...upgrade },
    ...(apiVip && { apiVip: readApiVip(apiVip, cluster, report) }),
    ...(install && { install: readInstall(install, cluster.kubernetesVersion, report) }),
    ...(registries && { registries: readRegistries(registries, report) }),
  };
}
