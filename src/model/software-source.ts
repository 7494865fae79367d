import type { DesiredCluster } from './desired.js';
import type { InstalledImages } from './record.js';

/** Where a host gets its container runtime, kubeadm and kubelet. */
export type SoftwareSource = Readonly<
  // The operator has installed them. Without a `version`, the cluster has whichever they installed.
  | { kind: 'prepared'; version: string | undefined; installCommand: string }
  // A rootfs image in `spec.image` brings them.
  | { kind: 'image'; version: string; reference: string }
>;

export function softwareSourceOf(desired: DesiredCluster, rootfs: InstalledImages['rootfs']): SoftwareSource {
  if (rootfs) return { kind: 'image', ...rootfs };
  return {
    kind: 'prepared',
    version: desired.kubernetesVersion,
    installCommand: desired.settings.upgrade.installCommand,
  };
}
