import type { DesiredCluster, KubeadmDocuments } from '../../model/desired.js';
import { ENCRYPTION_FLAG } from '../../model/encryption.js';
import { apiServerArgument } from '../../model/kubeadm.js';
import { DEFAULT_SETTINGS, POD_DELETION_POLICIES, type Settings } from '../../model/settings.js';
import { parseSubnet } from '../../util/address.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { readShape } from '../yaml/read-shape.js';
import {
  anything,
  boolean,
  choice,
  format,
  integer,
  list,
  located,
  type Located,
  record,
  text,
} from '../yaml/shape.js';
import type { Tree } from '../yaml/tree.js';
import { addonsShape, networkShape, readAddons, readNetwork } from './addons.js';
import { apiVipShape, type ClusterAddresses, readApiVip } from './api-vip.js';
import { imageReference } from './cluster-shape.js';
import { duration } from './duration.js';
import { filesShape, readFiles } from './files.js';
import { hooksShape, readHooks } from './hooks.js';
import { installShape, readInstall, readRegistries, registriesShape } from './install.js';

const strict = { unknownKeys: 'error' } as const;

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
    upgrade: record({ maxUnavailable: integer(1), installCommand: text, allowOldEtcd: boolean }, strict),
    install: installShape,
    apiVip: apiVipShape,
    registries: registriesShape,
    network: networkShape,
    addons: addonsShape,
    hooks: hooksShape,
    files: filesShape,
    encryptSecrets: located(boolean),
    relayFiles: boolean,
  },
  strict,
);

/** `cluster` is what the other documents say. */
export function readSettings(
  document: Tree | undefined,
  cluster: ClusterAddresses & Pick<DesiredCluster, 'kubernetesVersion' | 'kubeadm' | 'hosts'>,
  report: Diagnostics,
): Settings {
  const fields = (document && readShape(settingsShape, document, 'Settings', report)) ?? {};
  const { apiVersion, kind, metadata, drain: drainFields, failover: failoverFields, upgrade, ...rest } = fields;
  const { apiVip, install, registries, network: networkFields, addons, hooks, files, encryptSecrets, ...plain } = rest;
  const { timeout: timeoutMs = DEFAULT_SETTINGS.drain.timeoutMs, ...drain } = drainFields ?? {};
  const { period: periodMs = DEFAULT_SETTINGS.failover.periodMs, ...failover } = failoverFields ?? {};
  const network = networkFields && readNetwork(networkFields, report);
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
    ...(network && { network }),
    ...(addons && { addons: readAddons(addons, network, report) }),
    ...(hooks && { hooks: readHooks(hooks, report) }),
    ...(files && { files: readFiles(files, cluster.hosts, report) }),
    ...(encryptSecrets?.value && { encryptSecrets: readEncryptSecrets(encryptSecrets, cluster.kubeadm, report) }),
  };
}

function readEncryptSecrets(setting: Located<boolean>, documents: KubeadmDocuments, report: Diagnostics): boolean {
  if (apiServerArgument(documents, ENCRYPTION_FLAG) !== undefined)
    report.error(
      setting,
      `encryptSecrets sets the API server's ${ENCRYPTION_FLAG}, as extraArgs does. Keep one of the two.`,
    );
  return setting.value;
}
