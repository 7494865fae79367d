import { z } from 'zod';
import type { DesiredCluster, DesiredHost, ImageConfig, KubeadmDocuments, Role } from '../../model/desired.js';
import type { Login, SecretReference } from '../../model/login.js';
import { DEFAULT_SETTINGS, POD_DELETION_POLICIES, type Settings } from '../../model/settings.js';
import { isSection } from '../defaults.js';
import { document, object, oneOf, type SchemaFields, text, textByKey, texts } from './check.js';

const reference = object<SecretReference>({
  from: oneOf<SecretReference['from']>({ env: true, file: true, command: true }),
  source: text,
}).optional();

export const loginShape: SchemaFields<Login> = {
  user: text.optional(),
  port: z.int().optional(),
  password: text.optional(),
  sudoPassword: text.optional(),
  keyPath: text.optional(),
  keyData: text.optional(),
  keyPassphrase: text.optional(),
  proxyJump: text.optional(),
  references: object<NonNullable<Login['references']>>({
    password: reference,
    sudoPassword: reference,
    keyPassphrase: reference,
  }).optional(),
};

export const login = object<Login>(loginShape);

/** A setting has the type of its default. It may be missing, as in a record from before it existed. */
function shapeLike(defaults: object): z.ZodRawShape {
  return Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, schemaLike(value).optional()]));
}

function schemaLike(value: unknown): z.ZodType {
  if (isSection(value)) return z.object(shapeLike(value));
  if (Array.isArray(value)) return z.array(z.unknown());
  if (typeof value === 'boolean') return z.boolean();
  if (typeof value === 'number') return z.number();
  return typeof value === 'string' ? text : z.unknown();
}

/** Whole only after `withDefaultSettings`. */
const settings = z.object({
  ...shapeLike(DEFAULT_SETTINGS),
  nodeSubnet: text.optional(),
  nodeDownPodDeletionPolicy: z.enum(POD_DELETION_POLICIES).optional(),
  nodeDownVolumeDrivers: texts.optional(),
}) as z.ZodType as z.ZodType<Settings>;

const kubeadm = object<KubeadmDocuments>({
  init: document,
  cluster: document,
  join: document,
  kubelet: document,
  kubeProxy: document,
});

const host = object<DesiredHost>({
  address: text,
  role: oneOf<Role>({ master: true, node: true, registry: true, spare: true }),
  roles: texts,
  login,
  env: textByKey,
});

const config = object<ImageConfig>({
  name: text,
  path: text,
  data: text,
  match: text.optional(),
  strategy: oneOf<ImageConfig['strategy']>({ override: true, insert: true, append: true, merge: true }),
});

export const desiredCluster = object<DesiredCluster>({
  name: text,
  images: texts,
  hosts: z.array(host),
  configs: z.array(config),
  command: texts,
  env: textByKey,
  commandEnv: textByKey,
  controlPlaneEndpoint: text.optional(),
  apiPort: z.int(),
  externalEtcd: z.boolean(),
  kubernetesVersion: text.optional(),
  kubeadm,
  userKubeadm: kubeadm,
  settings,
});
