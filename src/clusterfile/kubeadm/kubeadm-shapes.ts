import { parseEndpoint, parseSubnet } from '../../util/address.js';
import {
  anything,
  boolean,
  dictionary,
  type Fields,
  format,
  integer,
  list,
  listOrDictionary,
  located,
  type Read,
  record,
  type Shape,
  text,
  textOrEmpty,
} from '../yaml/shape.js';

// One set of shapes holds the fields of v1beta2, v1beta3 and v1beta4, since real files mix them.

function section<F extends Fields>(fields: F): ReturnType<typeof record<F>> {
  return record(fields, { unknownKeys: 'ignore' });
}

export const goDuration: Shape<string> = format('a duration with its unit, such as 90s or 4m0s', (written) =>
  /^(0|-?(\d+(\.\d+)?(ns|us|µs|ms|s|m|h)){1,7})$/.test(written) ? written.replace(/^0$/, '0s') : undefined,
);

const subnets = format('a CIDR, or an IPv4 and an IPv6 CIDR with a comma between them', (written) => {
  const cidrs = written.split(',').map((cidr) => cidr.trim());
  return cidrs.length <= 2 && cidrs.every(parseSubnet) ? cidrs.join(',') : undefined;
});

const version = format('an exact version, such as v1.34.3', (written) =>
  /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(written) ? written.replace(/^v?/, 'v') : undefined,
);

export const header = { apiVersion: text, kind: text, metadata: anything };
export const taints = list(section({ key: text, value: text, effect: text, timeAdded: text }));

const args = located(listOrDictionary(section({ name: text, value: textOrEmpty }), textOrEmpty));
const extraEnvs = list(section({ name: text, value: textOrEmpty, valueFrom: anything }));
const image = { imageRepository: text, imageTag: text };
const localAPIEndpoint = section({ advertiseAddress: located(text), bindPort: located(integer(0, 65_535)) });

const nodeRegistration = section({
  name: located(text),
  criSocket: text,
  taints,
  kubeletExtraArgs: args,
  ignorePreflightErrors: list(text),
  imagePullPolicy: text,
  imagePullSerial: boolean,
});

const nodeFields = {
  ...header,
  dryRun: located(boolean),
  nodeRegistration,
  skipPhases: list(text),
  patches: section({ directory: text }),
  timeouts: section({
    controlPlaneComponentHealthCheck: goDuration,
    kubeletHealthCheck: goDuration,
    kubernetesAPICall: goDuration,
    etcdAPICall: goDuration,
    tlsBootstrap: goDuration,
    discovery: goDuration,
    upgradeManifests: goDuration,
  }),
};

const componentFields = {
  extraArgs: args,
  extraEnvs,
  extraVolumes: list(section({ name: text, hostPath: text, mountPath: text, readOnly: boolean, pathType: text })),
};

export const initShape = section({
  ...nodeFields,
  bootstrapTokens: located(anything),
  certificateKey: located(text),
  localAPIEndpoint,
});

export const joinShape = section({
  ...nodeFields,
  caCertPath: located(text),
  controlPlane: section({ localAPIEndpoint, certificateKey: located(text) }),
  discovery: section({
    bootstrapToken: located(anything),
    file: located(anything),
    tlsBootstrapToken: located(text),
    timeout: goDuration,
  }),
});

export const clusterConfigurationShape = section({
  ...header,
  clusterName: text,
  kubernetesVersion: located(version),
  controlPlaneEndpoint: located(format('a host, or host:port, without "https://"', parseEndpoint)),
  networking: section({ podSubnet: subnets, serviceSubnet: subnets, dnsDomain: text }),
  etcd: section({
    local: section({
      ...image,
      dataDir: text,
      extraArgs: args,
      extraEnvs,
      serverCertSANs: list(text),
      peerCertSANs: list(text),
    }),
    external: section({
      endpoints: list(text),
      httpEndpoints: list(text),
      caFile: text,
      certFile: text,
      keyFile: text,
    }),
  }),
  apiServer: section({ ...componentFields, certSANs: list(text), timeoutForControlPlane: goDuration }),
  controllerManager: section(componentFields),
  scheduler: section(componentFields),
  dns: section({ ...image, disabled: boolean }),
  proxy: section({ disabled: boolean }),
  certificatesDir: located(text),
  imageRepository: text,
  featureGates: dictionary(boolean),
  encryptionAlgorithm: text,
  certificateValidityPeriod: goDuration,
  caCertificateValidityPeriod: goDuration,
});

export type WrittenArgs = Read<typeof args>;
export type InitFields = Read<typeof initShape>;
export type JoinFields = Read<typeof joinShape>;
export type ClusterConfigurationFields = Read<typeof clusterConfigurationShape>;
