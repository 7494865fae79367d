import { stringify } from 'yaml';
import type { KubeadmDocuments } from '../../model/desired.js';
import { ignoredChecks, patchesDir, pinnedEtcdTag } from '../../model/kubeadm.js';

/** What `kubeadm upgrade` is told, by the names of its UpgradeConfiguration. */
interface UpgradeOptions {
  readonly patches?: { readonly directory: string };
  readonly ignorePreflightErrors?: readonly string[];
  readonly etcdUpgrade?: false;
}

export function upgradeFlags(documents: KubeadmDocuments): string[] {
  const { patches, ignorePreflightErrors, etcdUpgrade } = upgradeOptions(documents);
  const values = {
    patches: patches?.directory,
    'ignore-preflight-errors': ignorePreflightErrors?.join(),
    'etcd-upgrade': etcdUpgrade,
  };
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
}

/** Takes the place of the flags, since no flag keeps kubeadm from pulling images. It reads this from 1.31. */
export function upgradeConfigWithoutPulls(documents: KubeadmDocuments): string {
  const section = { ...upgradeOptions(documents), imagePullPolicy: 'Never' };
  const config = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'UpgradeConfiguration', apply: section, node: section };
  return stringify(config, { aliasDuplicateObjects: false });
}

/** An upgrade repeats some of a join's checks, and reads neither document. */
function upgradeOptions(documents: KubeadmDocuments): UpgradeOptions {
  const directory = patchesDir(documents);
  const ignored = [documents.init, documents.join].flatMap(ignoredChecks);
  // The other checks of an upgrade are about the cluster's health, which `all` at the join did not mean to pass over.
  const ignoresSystem = ignored.includes('all') || ignored.includes('systemverification');
  return {
    ...(directory !== undefined && { patches: { directory } }),
    ...(ignoresSystem && { ignorePreflightErrors: ['SystemVerification'] }),
    // A pinned etcd keeps its image, so restarting it would be an outage for nothing.
    ...(pinnedEtcdTag(documents) !== undefined && { etcdUpgrade: false }),
  };
}
