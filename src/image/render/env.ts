import type { ImageInfo, Variables } from '../../model/image.js';

interface EnvSources {
  /** `--env`. */
  readonly flags?: Variables;
  /** `spec.env` under the host's own env, as in `DesiredHost.env`. */
  readonly host?: Variables;
  /** The host's roles in sealos's words: `master`, `node`, `registry`. */
  readonly roles?: readonly string[];
}

/** The release of sealos whose behaviour images can expect. */
const SEALOS_VERSION = 'v5.0.1';

/**
 * What templates, hooks and commands see on one host. Pass the rootfs and patch images in order and, for an
 * application, that image after them. A name need not be one that a shell can export.
 */
export function imageEnv(images: readonly ImageInfo[], { flags, host, roles }: EnvSources = {}): Variables {
  const version = images.findLast((image) => image.type === 'rootfs')?.kubernetesVersion;
  const fromOperator = Object.entries({ ...flags, ...host }).filter(([name]) => !name.startsWith('SEALOS_SYS'));
  return {
    ...Object.fromEntries([...images.flatMap(({ env }) => Object.entries(env)), ...fromOperator]),
    ...(version !== undefined && { SEALOS_SYS_KUBE_VERSION: version }),
    ...(roles !== undefined && { SEALOS_SYS_RUN_MODE: roles.join(',') }),
    SEALOS_SYS_SEALOS_VERSION: SEALOS_VERSION,
  };
}
