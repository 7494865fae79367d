import type { KubeadmDocuments } from '../model/desired.js';
import { etcdDataDir, ownCriSocket } from '../model/kubeadm.js';
import { KUBEADM_COMMANDS, type PortState, type SystemFacts } from '../model/system-facts.js';
import { groupBy } from '../util/group.js';
import { script } from './exec/script.js';

export function systemScript(
  documents: KubeadmDocuments | undefined,
  endpoints: readonly string[],
  timeoutMs: number,
): string {
  return script(['system'], {
    commands: Object.keys(KUBEADM_COMMANDS),
    etcd_dir: etcdDataDir(documents),
    named_socket: (documents && ownCriSocket(documents)) ?? '',
    endpoints,
    seconds: timeoutMs / 1000,
  });
}

/** Parses what `system.sh` printed. */
export function parseSystem(output: string): SystemFacts {
  const lines = groupBy(output.split('\n'), (line) => line.split(' ', 1)[0]);
  const all = (key: string): string[] => (lines.get(key) ?? []).map((line) => line.slice(key.length).trim());
  const [cgroupVersion, ...cgroupControllers] = all('cgroup')[0]?.split(' ') ?? [];
  const [name, version = '', cgroupDriver] = all('runtime')[0]?.split(' ') ?? [];
  return {
    kernel: all('kernel')[0] ?? '',
    hasKernelConfig: lines.has('kernel-config'),
    systemd: all('systemd').map((text) => Number.parseInt(text))[0],
    cgroupVersion: cgroupVersion === '2' ? 2 : 1,
    cgroupControllers,
    commands: all('command'),
    missingModules: all('missing-module'),
    kubeletUnit: all('kubelet-unit')[0] ?? '',
    runtime: name ? { name, version, cgroupDriver, hasCriDisabled: lines.has('cri-disabled') } : undefined,
    deadSocket: all('dead-socket')[0],
    etcdFolderEntry: all('etcd-entry')[0],
    manifests: all('manifest'),
    connections: Object.fromEntries(all('connection').map((text) => text.split(' ') as [string, PortState])),
  };
}
