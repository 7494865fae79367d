import type { Document } from '../model/desired.js';
import { isSameJson } from '../util/equal.js';

// What a component has when its configuration says nothing, from Kubernetes 1.27 on, with kubeadm's defaults and ours.

const LOGGING = {
  flushFrequency: [0, '5s', 5e9],
  verbosity: 0,
  format: 'text',
  options: { json: { infoBufferSize: '0' }, text: { infoBufferSize: '0' } },
};

const CLUSTER = {
  apiServer: { timeoutForControlPlane: '4m0s', extraArgs: { 'authorization-mode': 'Node,RBAC' } },
  caCertificateValidityPeriod: '87600h0m0s',
  certificateValidityPeriod: '8760h0m0s',
  certificatesDir: '/etc/kubernetes/pki',
  clusterName: 'kubernetes',
  controlPlaneEndpoint: 'apiserver.cluster.local:6443',
  encryptionAlgorithm: 'RSA-2048',
  etcd: { local: { dataDir: '/var/lib/etcd' } },
  // On from 1.29, and set by muster before that. From 1.33 kubeadm refuses a configuration that names it.
  featureGates: { EtcdLearnerMode: true },
  imageRepository: 'registry.k8s.io',
  networking: { dnsDomain: 'cluster.local', podSubnet: '100.64.0.0/10', serviceSubnet: '10.96.0.0/22' },
};

const KUBELET = {
  address: '0.0.0.0',
  authentication: {
    anonymous: { enabled: false },
    webhook: { cacheTTL: '2m0s', enabled: true },
    x509: { clientCAFile: '/etc/kubernetes/pki/ca.crt' },
  },
  authorization: { mode: 'Webhook', webhook: { cacheAuthorizedTTL: '5m0s', cacheUnauthorizedTTL: '30s' } },
  cgroupDriver: 'systemd',
  cgroupsPerQOS: true,
  clusterDomain: 'cluster.local',
  configMapAndSecretChangeDetectionStrategy: 'Watch',
  containerLogMaxFiles: 5,
  containerLogMaxSize: '10Mi',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  contentType: 'application/vnd.kubernetes.protobuf',
  cpuCFSQuota: true,
  cpuCFSQuotaPeriod: '100ms',
  cpuManagerPolicy: 'none',
  cpuManagerReconcilePeriod: '10s',
  enableControllerAttachDetach: true,
  enableDebugFlagsHandler: true,
  enableDebuggingHandlers: true,
  enableProfilingHandler: true,
  enableServer: true,
  enableSystemLogHandler: true,
  enforceNodeAllocatable: ['pods'],
  eventBurst: 100,
  eventRecordQPS: 50,
  evictionPressureTransitionPeriod: '5m0s',
  failSwapOn: true,
  fileCheckFrequency: '20s',
  hairpinMode: 'promiscuous-bridge',
  healthzBindAddress: '127.0.0.1',
  healthzPort: 10248,
  httpCheckFrequency: '20s',
  imageGCHighThresholdPercent: 85,
  imageGCLowThresholdPercent: 80,
  imageMinimumGCAge: '2m0s',
  iptablesDropBit: 15,
  iptablesMasqueradeBit: 14,
  kubeAPIBurst: 100,
  kubeAPIQPS: 50,
  localStorageCapacityIsolation: true,
  logging: LOGGING,
  makeIPTablesUtilChains: true,
  maxOpenFiles: 1_000_000,
  maxPods: 110,
  memoryManagerPolicy: 'None',
  memoryThrottlingFactor: 0.9,
  nodeLeaseDurationSeconds: 40,
  nodeStatusMaxImages: 50,
  nodeStatusUpdateFrequency: '10s',
  oomScoreAdj: -999,
  podPidsLimit: -1,
  port: 10250,
  registerNode: true,
  registryBurst: 10,
  registryPullQPS: 5,
  rotateCertificates: true,
  runtimeRequestTimeout: '2m0s',
  seccompDefault: false,
  serializeImagePulls: true,
  staticPodPath: '/etc/kubernetes/manifests',
  streamingConnectionIdleTimeout: '4h0m0s',
  syncFrequency: '1m0s',
  topologyManagerPolicy: 'none',
  topologyManagerScope: 'container',
  volumePluginDir: '/usr/libexec/kubernetes/kubelet-plugins/volume/exec/',
  volumeStatsAggPeriod: '1m0s',
};

const PROXY_RULES = { masqueradeAll: false, masqueradeBit: 14, minSyncPeriod: '1s', syncPeriod: '30s' };

const KUBE_PROXY = {
  bindAddress: '0.0.0.0',
  bindAddressHardFail: false,
  clientConnection: {
    burst: [0, 10],
    qps: [0, 5],
    contentType: 'application/vnd.kubernetes.protobuf',
    kubeconfig: '/var/lib/kube-proxy/kubeconfig.conf',
  },
  configSyncPeriod: '15m0s',
  conntrack: {
    maxPerCore: 32_768,
    min: 131_072,
    tcpBeLiberal: false,
    tcpCloseWaitTimeout: '1h0m0s',
    tcpEstablishedTimeout: '24h0m0s',
  },
  enableProfiling: false,
  healthzBindAddress: '0.0.0.0:10256',
  iptables: { ...PROXY_RULES, localhostNodePorts: true },
  ipvs: { strictARP: false, syncPeriod: '30s' },
  logging: LOGGING,
  metricsBindAddress: '127.0.0.1:10249',
  nftables: PROXY_RULES,
  oomScoreAdj: -999,
  winkernel: { enableDSR: false, forwardHealthCheckVip: false },
};

const DEFAULTS: Readonly<Record<string, Document>> = {
  ClusterConfiguration: CLUSTER,
  KubeletConfiguration: KUBELET,
  KubeProxyConfiguration: KUBE_PROXY,
};

/** Elsewhere, `0s` and `{}` stand for a value that was not set. */
const ZERO_COUNTS = ['tcpCloseWaitTimeout', 'tcpEstablishedTimeout', 'evictionHard'];

/** The components store every field. Undefined if nothing is left but the header. */
export function withoutDefaults({ apiVersion, kind, ...fields }: Document): Document | undefined {
  const rest = subtract(fields, DEFAULTS[kind as string]);
  return Object.keys(rest).length > 0 ? { apiVersion, kind, ...rest } : undefined;
}

function subtract(fields: Document, defaults: Document = {}): Document {
  const entries = Object.entries(fields).flatMap(([key, value]): [string, unknown][] => {
    const standard = defaults[key];
    // A list holds the spellings of one default, unless the value is a list itself.
    const spellings: readonly unknown[] = Array.isArray(standard) && !Array.isArray(value) ? standard : [standard];
    if (value === null || value === '' || spellings.some((each) => isSameJson(each, value))) return [];
    const rest = isMapping(value) ? subtract(value, isMapping(standard) ? standard : {}) : value;
    const isUnset = rest === '0s' || isSameJson(rest, {});
    return isUnset && !ZERO_COUNTS.includes(key) ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries);
}

function isMapping(value: unknown): value is Document {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
