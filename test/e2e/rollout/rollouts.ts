import { Lab } from '../../../tools/lab/lab.js';
import { get } from '../support/checks.js';

export const flags = (values: Record<string, string>) => ({
  extraArgs: Object.entries(values).map(([name, value]) => ({ name, value })),
});

/** The files that a rollout writes on these hosts, and any copy or timer that it has left there. */
export function filesOn(lab: Lab, hosts: number[]) {
  const script = `shopt -s nullglob
    sha256sum /etc/kubernetes/manifests/* /etc/kubernetes/pki/apiserver.cr[t] /var/lib/kubelet/{config.yaml,kubeadm-flags.env}
    echo /var/lib/muster/rollback/*; systemctl list-units --no-legend 'muster-rollback.timer'`;
  return Promise.all(hosts.map(async (n) => (await lab.sh(n, script)).stdout));
}

export function configMaps(lab: Lab, via: number) {
  const read = async (name: string) => (await get(lab, via, '-n', 'kube-system', 'configmap', name)).data;
  return Promise.all(['kubeadm-config', 'kubelet-config', 'kube-proxy'].map(read));
}

/** The process and command line of a program, or nothing. */
export async function processOf(lab: Lab, n: number, program: string) {
  return (await lab.sh(n, `pgrep -ax ${program.slice(0, 15)} || true`)).stdout;
}
