import {
  anything,
  boolean,
  dictionary,
  type Fields,
  integer,
  list,
  record,
  type Shape,
  text,
  textOrEmpty,
} from '../yaml/shape.js';
import { goDuration, header, taints } from './kubeadm-shapes.js';

/** These two gain fields with every release of Kubernetes, so a key that we do not know is passed on. */
function section(fields: Fields): Shape<Record<string, unknown>> {
  return record(fields, { unknownKeys: 'pass' });
}

/** Fields of one shape, from their names with white space between them. */
function all(shape: Shape, names: string): Fields {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, shape]));
}

const logStream = section({ splitStream: boolean, infoBufferSize: text });

const logging = section({
  format: text,
  flushFrequency: anything,
  verbosity: integer(0),
  vmodule: list(section({ filePattern: text, verbosity: integer(0) })),
  options: section({ text: logStream, json: logStream }),
});

/** Those that every supported version of kubeadm knows. */
export const KUBELET_INTEGERS = `containerLogMaxFiles eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
  imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst kubeAPIQPS
  maxOpenFiles maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podPidsLimit
  podsPerCore port readOnlyPort registryBurst registryPullQPS`;

export const kubeletShape = section({
  ...header,
  ...all(
    text,
    `address cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy containerLogMaxSize
    containerRuntimeEndpoint cpuManagerPolicy hairpinMode healthzBindAddress imagePullCredentialsVerificationPolicy
    imageServiceEndpoint kubeletCgroups kubeReservedCgroup memoryManagerPolicy podCIDR podLogsDir providerID
    reservedSystemCPUs showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups systemReservedCgroup
    tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerScope volumePluginDir`,
  ),
  ...all(
    boolean,
    `cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
    enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery failCgroupV1
    failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains mergeDefaultEvictionSettings
    protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault serializeImagePulls serverTLSBootstrap
    singleProcessOOMKill`,
  ),
  ...all(integer(), KUBELET_INTEGERS),
  containerLogMaxWorkers: integer(),
  ...all(
    goDuration,
    `containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
    fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency
    nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
    streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod`,
  ),
  ...all(
    list(text),
    'allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist tlsCipherSuites',
  ),
  ...all(
    dictionary(text),
    `cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod kubeReserved
    qosReserved systemReserved topologyManagerPolicyOptions`,
  ),
  // An empty one turns the host's resolver off for pods.
  resolvConf: textOrEmpty,
  contentType: text,
  memoryThrottlingFactor: anything,
  featureGates: dictionary(boolean),
  staticPodURLHeader: dictionary(list(text)),
  registerWithTaints: taints,
  authentication: section({
    x509: section({ clientCAFile: text }),
    webhook: section({ enabled: boolean, cacheTTL: goDuration }),
    anonymous: section({ enabled: boolean }),
  }),
  authorization: section({ mode: text, webhook: section(all(goDuration, 'cacheAuthorizedTTL cacheUnauthorizedTTL')) }),
  crashLoopBackOff: section({ maxContainerRestartPeriod: goDuration }),
  memorySwap: section({ swapBehavior: text }),
  reservedMemory: list(section({ numaNode: integer(0), limits: dictionary(text) })),
  shutdownGracePeriodByPodPriority: list(section(all(integer(), 'priority shutdownGracePeriodSeconds'))),
  tracing: section({ endpoint: text, samplingRatePerMillion: integer(0) }),
  userNamespaces: section({ idsPerPod: integer(0) }),
  logging,
});

const syncPeriods = all(goDuration, 'syncPeriod minSyncPeriod');
const packetRules = { ...syncPeriods, masqueradeBit: integer(0), masqueradeAll: boolean };

export const kubeProxyShape = section({
  ...header,
  ...all(
    text,
    `bindAddress clusterCIDR detectLocalMode healthzBindAddress hostnameOverride metricsBindAddress mode portRange
    showHiddenMetricsForVersion`,
  ),
  ...all(boolean, 'bindAddressHardFail enableProfiling windowsRunAsService'),
  configSyncPeriod: goDuration,
  oomScoreAdj: integer(),
  nodePortAddresses: list(text),
  featureGates: dictionary(boolean),
  clientConnection: section({
    ...all(text, 'kubeconfig acceptContentTypes contentType'),
    qps: anything,
    burst: integer(),
  }),
  conntrack: section({
    ...all(integer(0), 'maxPerCore min'),
    ...all(goDuration, 'tcpEstablishedTimeout tcpCloseWaitTimeout udpTimeout udpStreamTimeout'),
    tcpBeLiberal: boolean,
  }),
  detectLocal: section(all(text, 'bridgeInterface interfaceNamePrefix')),
  iptables: section({ ...packetRules, localhostNodePorts: boolean }),
  nftables: section(packetRules),
  ipvs: section({
    ...syncPeriods,
    ...all(goDuration, 'tcpTimeout tcpFinTimeout udpTimeout'),
    scheduler: text,
    excludeCIDRs: list(text),
    strictARP: boolean,
  }),
  winkernel: section({
    ...all(text, 'networkName sourceVip rootHnsEndpointName'),
    ...all(boolean, 'enableDSR forwardHealthCheckVip'),
  }),
  logging,
});
