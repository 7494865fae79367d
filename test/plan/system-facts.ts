import { scenarioOf } from './scenario.js';

export const SYSTEM = {
  kernel: '6.1.0-18-amd64',
  hasKernelConfig: true,
  systemd: 252,
  cgroupVersion: 2,
  cgroupControllers: ['cpuset', 'cpu', 'io', 'memory', 'pids'],
  commands: ['crictl', 'conntrack', 'ip', 'iptables', 'nsenter', 'mount', 'losetup', 'cp'],
  missingModules: [],
  kubeletUnit: 'loaded',
  runtime: { name: 'containerd', version: '1.7.24', cgroupDriver: 'systemd', hasCriDisabled: false },
  manifests: [],
  connections: {},
};

export const SETUP = {
  sysctls: { 'net.ipv4.ip_forward': '1', 'net.bridge.bridge-nf-call-iptables': '1' },
  hasSwap: false,
  hasNetworkManager: false,
  firewalls: [],
  bash: '5.2',
};

export const INSTALL = { install: { kubernetes: 'v1.34.3' } };

/** The plan of a scenario, with further Settings and kubeadm documents. */
export function planWith(scenario: object, settings = {}, kubeadm = {}) {
  const { input, plan } = scenarioOf(scenario);
  const { desired } = input;
  const changed = { settings: { ...desired.settings, ...settings }, kubeadm: { ...desired.kubeadm, ...kubeadm } };
  return plan({ ...input, desired: { ...desired, ...changed } });
}
