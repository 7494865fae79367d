import type { Document } from '../../model/desired.js';
import { listIn, sectionOf } from './fields.js';

// Converts v1beta4 documents to v1beta3. Fields that v1beta3 lacks are dropped.

const ADDON_PHASES = { dns: 'addon/coredns', proxy: 'addon/kube-proxy' };

export function initToV1beta3(init: Document, cluster: Document): Document {
  const disabledAddons = Object.entries(ADDON_PHASES)
    .filter(([addon]) => sectionOf(cluster, addon).disabled === true)
    .map(([, phase]) => phase);
  const skipPhases = [...new Set([...listIn(init, 'skipPhases'), ...disabledAddons])];
  return { ...nodeDocument(init), ...(skipPhases.length > 0 && { skipPhases }) };
}

export function joinToV1beta3(join: Document): Document {
  const timeout = sectionOf(join, 'timeouts').discovery;
  return { ...nodeDocument(join), discovery: { ...sectionOf(join, 'discovery'), timeout } };
}

export function clusterToV1beta3(cluster: Document, init: Document): Document {
  const { proxy, encryptionAlgorithm, certificateValidityPeriod, caCertificateValidityPeriod, ...rest } = cluster;
  const { disabled, ...dns } = sectionOf(cluster, 'dns');
  const etcd = sectionOf(cluster, 'etcd');
  const { httpEndpoints, ...external } = sectionOf(etcd, 'external');
  const timeoutForControlPlane = sectionOf(init, 'timeouts').controlPlaneComponentHealthCheck;
  return {
    ...rest,
    dns,
    etcd: etcd.external ? { external } : { local: component(etcd, 'local') },
    apiServer: { ...component(cluster, 'apiServer'), timeoutForControlPlane },
    controllerManager: component(cluster, 'controllerManager'),
    scheduler: component(cluster, 'scheduler'),
  };
}

function nodeDocument(document: Document): Document {
  const { timeouts, ...rest } = document;
  const { imagePullSerial, ...registration } = sectionOf(document, 'nodeRegistration');
  return {
    ...rest,
    nodeRegistration: { ...registration, kubeletExtraArgs: argsMap(registration, 'kubeletExtraArgs') },
  };
}

function component(parent: Document, key: string): Document {
  const { extraEnvs, ...fields } = sectionOf(parent, key);
  return { ...fields, extraArgs: argsMap(fields, 'extraArgs') };
}

/** Of arguments with one name, the last wins. */
function argsMap(section: Document, key: string): Document | undefined {
  const args = listIn<{ name: string; value: string }>(section, key);
  return args.length === 0 ? undefined : Object.fromEntries(args.map(({ name, value }) => [name, value]));
}
