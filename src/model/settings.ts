import * as z from 'zod';

export const POD_DELETION_POLICIES = [
  'do-nothing',
  'delete-statefulset-pod',
  'delete-deployment-pod',
  'delete-both-statefulset-and-deployment-pod',
] as const;

export type PodDeletionPolicy = (typeof POD_DELETION_POLICIES)[number];

const install = z
  .object({
    /** `v1.34.3`. */
    kubernetes: z.string(),
    /** Only those that the Clusterfile names, without a leading `v`. */
    versions: z
      .partialRecord(z.enum(['containerd', 'runc', 'cniPlugins', 'crictl', 'helm']), z.string())
      .readonly()
      .optional(),
    /** `https://HOST/PATH` is asked for as `MIRROR/HOST/PATH`. It has no final slash. */
    mirror: z.string().optional(),
    /** The absolute path of a file from `muster bundle`. With it, nothing is downloaded. */
    bundle: z.string().optional(),
  })
  .readonly();

export type InstallSettings = z.infer<typeof install>;

const registry = z
  .object({
    mirrors: z.array(z.string()).readonly(),
    /** The text of the PEM file that the Clusterfile names. */
    ca: z.string().optional(),
  })
  .readonly();

export type Registries = Readonly<Record<string, z.infer<typeof registry>>>;

const apiVip = z
  .object({
    /** An IP address in canonical form. */
    address: z.string(),
    /** Without it, each master uses the interface whose subnet has the address. */
    interface: z.string().optional(),
  })
  .readonly();

export type ApiVip = z.infer<typeof apiVip>;

/** A chart's values. They may hold secrets. */
const values = z.record(z.string(), z.unknown()).readonly();

export const NETWORK_NAMES = ['flannel', 'calico', 'cilium'] as const;

const network = z
  .object({
    name: z.enum(NETWORK_NAMES),
    /** Without a leading `v`. */
    version: z.string().optional(),
    values: values.optional(),
    timeoutMs: z.number().optional(),
  })
  .readonly();

export type NetworkSettings = z.infer<typeof network>;

const addonSource = z.discriminatedUnion('from', [
  // The sum is of the content as it was when the Clusterfile was read, so that a saved plan covers it.
  z.object({ from: z.literal('path'), path: z.string(), sha256: z.string() }),
  z.object({ from: z.literal('url'), url: z.string(), sha256: z.string().optional() }),
  z.object({ from: z.literal('repo'), repo: z.string(), chart: z.string(), version: z.string() }),
]);

export type AddonSource = Readonly<z.infer<typeof addonSource>>;

const addon = z
  .object({
    name: z.string(),
    kind: z.enum(['manifest', 'chart']),
    source: addonSource,
    /** The release's namespace, or that of a manifest's objects that name none. */
    namespace: z.string(),
    values: values.optional(),
    timeoutMs: z.number().optional(),
  })
  .readonly();

export type AddonSettings = z.infer<typeof addon>;

export const HOOK_POINTS = ['before-join', 'after-join', 'before-remove', 'after-remove'] as const;

export type HookPoint = (typeof HOOK_POINTS)[number];

const hook = z
  .object({
    on: z.enum(HOOK_POINTS),
    roles: z.array(z.enum(['master', 'node'])).readonly(),
    /** The command, or the text of the file as it was when the Clusterfile was read. It may hold secrets. */
    script: z.string(),
    /** The script's path as it was written. A command has none. */
    file: z.string().optional(),
    timeoutMs: z.number().optional(),
  })
  .readonly();

export type HookSettings = z.infer<typeof hook>;

const file = z
  .object({
    path: z.string(),
    /** In base64, as it was when the Clusterfile was read. It may hold secrets. */
    content: z.string(),
    sha256: z.string(),
    roles: z.array(z.string()).readonly(),
    mode: z.int(),
    /** `USER` or `USER:GROUP`. */
    owner: z.string(),
    /** Parts and systemd units, sorted. */
    restart: z.array(z.string()).readonly(),
    secret: z.boolean(),
  })
  .readonly();

export type FileSettings = z.infer<typeof file>;

/**
 * The settings as the program uses and stores them. Their type, their defaults and the check of a stored record all
 * come from this schema. How they are written in a Clusterfile is in clusterfile/read/settings.ts.
 *
 * Make a new setting `.optional()`, and apply its default where it is used. A saved plan's digest covers these keys in
 * this order, so a new `.default()` would make every plan that was saved earlier stale.
 */
export const settingsSchema = z
  .object({
    balancerImage: z.string().default('haproxy:lts-alpine'),
    /** The user named `balancerImage`, and so wants haproxy even where a cluster image offers lvscare. */
    balancerImageIsChosen: z.boolean().default(false),
    /** CIDR of the network that Kubernetes uses, where that is not the one that SSH uses. */
    nodeSubnet: z.string().optional(),
    drain: z
      .object({
        timeoutMs: z.number().default(300_000),
        waitForReplacements: z.boolean().default(true),
        deleteLocalData: z.boolean().default(false),
      })
      .readonly()
      .prefault({}),
    nodeDownPodDeletionPolicy: z.enum(POD_DELETION_POLICIES).default('do-nothing'),
    /** CSI drivers that the policy covers. Empty means all. */
    nodeDownVolumeDrivers: z.array(z.string()).readonly().default([]),
    failover: z
      .object({
        enabled: z.boolean().default(false),
        periodMs: z.number().default(300_000),
        maxUnhealthy: z.number().default(1),
        powerOffCommand: z.string().default(''),
      })
      .readonly()
      .prefault({}),
    upgrade: z
      .object({
        maxUnavailable: z.number().default(1),
        installCommand: z.string().default(''),
        allowOldEtcd: z.boolean().optional(),
      })
      .readonly()
      .prefault({}),
    install: install.optional(),
    apiVip: apiVip.optional(),
    registries: z.record(z.string(), registry).readonly().optional(),
    /** Absent for `none`. */
    network: network.optional(),
    addons: z.array(addon).readonly().optional(),
    hooks: z.array(hook).readonly().optional(),
    files: z.array(file).readonly().optional(),
    encryptSecrets: z.boolean().optional(),
    relayFiles: z.boolean().optional(),
  })
  .readonly();

/** The Clusterfile's `Settings` document, with every default filled in. */
export type Settings = z.infer<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Settings = settingsSchema.parse({});
