import type { Registries } from '../../model/settings.js';

/** containerd's configuration. `install.sh` puts the sandbox image that kubeadm names in place of `@SANDBOX@`. */
export function containerdConfig(cgroupDriver: unknown): string {
  return `# Written by muster, and deleted with this host's removal. Put your own settings in conf.d.
version = 3
imports = ["/etc/containerd/conf.d/*.toml"]

[plugins."io.containerd.cri.v1.images".pinned_images]
sandbox = "@SANDBOX@"

[plugins."io.containerd.cri.v1.images".registry]
config_path = "/etc/containerd/certs.d"

[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]
SystemdCgroup = ${cgroupDriver !== 'cgroupfs'}
`;
}

/** With `KillMode=process`, containers outlive a restart of containerd. */
export const CONTAINERD_UNIT = `[Unit]
Description=containerd, installed by muster
After=network.target local-fs.target dbus.service

[Service]
ExecStartPre=-/sbin/modprobe overlay
ExecStart=/usr/local/bin/containerd
Type=notify
Delegate=yes
KillMode=process
Restart=always
RestartSec=5
OOMScoreAdjust=-999
LimitNPROC=infinity
LimitCORE=infinity
TasksMax=infinity

[Install]
WantedBy=multi-user.target
`;

/** The operator's own flags go in the same files as with Kubernetes's packages. */
export const KUBELET_UNIT = `[Unit]
Description=kubelet, installed by muster
Wants=network-online.target
After=network-online.target containerd.service
StartLimitIntervalSec=0

[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
`;

/** The files under /etc/containerd/certs.d, by their paths there. A TOML string is written as a JSON one is. */
export function registryFiles(registries: Registries): Map<string, string> {
  const files = new Map<string, string>();
  for (const [name, { mirrors, ca }] of Object.entries(registries)) {
    const trust = ca === undefined ? [] : ['ca = "ca.pem"'];
    const hosts = mirrors.flatMap((mirror) => [
      `[host.${JSON.stringify(mirror)}]`,
      'capabilities = ["pull", "resolve"]',
      // containerd would add /v2 to a path such as Harbor's /v2/PROJECT.
      ...(new URL(mirror).pathname.startsWith('/v2/') ? ['override_path = true'] : []),
      ...trust,
    ]);
    files.set(
      `${name}/hosts.toml`,
      ['# Written by muster, from registries in the Clusterfile.', ...trust, ...hosts, ''].join('\n'),
    );
    if (ca !== undefined) files.set(`${name}/ca.pem`, ca);
  }
  return files;
}
