import * as z from 'zod';
import type { DesiredCluster, DesiredHost, ImageConfig, KubeadmDocuments, Role } from '../../model/desired.js';
import type { Login, SecretReference } from '../../model/login.js';
import { settingsSchema } from '../../model/settings.js';
import type { Taint } from '../../model/workload.js';
import { document, object, oneOf, type SchemaFields, string, stringByKey, strings } from './check.js';

const reference = object<SecretReference>({
  from: oneOf<SecretReference['from']>({ env: true, file: true, command: true }),
  source: string,
}).optional();

export const loginShape: SchemaFields<Login> = {
  user: string.optional(),
  port: z.int().optional(),
  password: string.optional(),
  sudoPassword: string.optional(),
  keyPath: string.optional(),
  keyData: string.optional(),
  keyPassphrase: string.optional(),
  proxyJump: string.optional(),
  references: object<NonNullable<Login['references']>>({
    password: reference,
    sudoPassword: reference,
    keyPassphrase: reference,
  }).optional(),
};

export const login = object<Login>(loginShape);

const kubeadm = object<KubeadmDocuments>({
  init: document,
  cluster: document,
  join: document,
  kubelet: document,
  kubeProxy: document,
});

export const taints = z.array(object<Taint>({ key: string, value: string.optional(), effect: string }));

const host = object<DesiredHost>({
  address: string,
  role: oneOf<Role>({ master: true, node: true, registry: true, spare: true }),
  roles: strings,
  login,
  env: stringByKey,
  labels: stringByKey.optional(),
  taints: taints.optional(),
  kubelet: document.optional(),
});

const config = object<ImageConfig>({
  name: string,
  path: string,
  data: string,
  match: string.optional(),
  strategy: oneOf<ImageConfig['strategy']>({ override: true, insert: true, append: true, merge: true }),
});

export const desiredCluster = object<DesiredCluster>({
  name: string,
  images: strings,
  hosts: z.array(host),
  configs: z.array(config),
  command: strings,
  env: stringByKey,
  commandEnv: stringByKey,
  controlPlaneEndpoint: string.optional(),
  apiPort: z.int(),
  externalEtcd: z.boolean(),
  kubernetesVersion: string.optional(),
  kubeadm,
  userKubeadm: kubeadm,
  settings: settingsSchema,
});
