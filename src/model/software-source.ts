import type { DesiredCluster } from './desired.js';
import type { InstalledImages } from './record.js';
import type { InstallSettings } from './settings.js';

/** Where a host gets its container runtime, kubeadm and kubelet. */
export type SoftwareSource = Readonly<
  // The operator has installed them. Without a `version`, the cluster has whichever they installed.
  | { kind: 'prepared'; version: string | undefined; installCommand: string }
  // A rootfs image in `spec.image` brings them.
  | { kind: 'image'; version: string; reference: string }
  // muster downloads the upstream release files that `install` in Settings names.
  | { kind: 'release'; version: string; install: InstallSettings }
>;

export function softwareSourceOf(desired: DesiredCluster, rootfs: InstalledImages['rootfs']): SoftwareSource {
  if (rootfs) return { kind: 'image', ...rootfs };
  const { install } = desired.settings;
  if (install) return { kind: 'release', version: install.kubernetes, install };
  return {
    kind: 'prepared',
    version: desired.kubernetesVersion,
    installCommand: desired.settings.upgrade.installCommand,
  };
}
