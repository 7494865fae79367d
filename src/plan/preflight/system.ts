import type { HostFacts } from '../../model/host-facts.js';
import { IPV4_BRIDGE_FILTER, IPV4_FORWARDING, IPV6_FORWARDING } from '../../model/host-setup.js';
import { kubeletArgument } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import { KUBEADM_COMMANDS } from '../../model/system-facts.js';
import { formatList } from '../../util/words.js';
import { type Finding, orIgnore, type Subject } from './finding.js';

const OLDEST_SYSTEMD = 236;
const OLDEST_BASH = '4.4';
const MASTER_MEMORY_MIB = 1700;
const CGROUP_CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids'];
const FIRST_MINOR_WITHOUT_CGROUP_V1 = 35;
/** `install` takes these from a release file or from the distribution. */
const INSTALLED_COMMANDS = ['crictl', 'conntrack', 'iptables'];

/** Whether the operating system suits kubeadm, the kubelet and our own scripts. */
export function* checkSystem(subject: Subject): Iterable<Finding> {
  yield* checkAge(subject);
  yield* checkSize(subject);
  yield* checkCgroups(subject);
  // An image's hooks install commands and set the kernel up in their own way.
  if (subject.preparedBy === 'image') return;
  yield* checkCommands(subject);
  yield* checkModules(subject);
  if (subject.preparedBy === undefined) yield* checkSysctls(subject);
}

/** A wipe needs it too, so this also refuses the removal of an imported host. */
export function checkBash(name: string, facts: HostFacts | undefined): Problem | undefined {
  const bash = facts?.setup?.bash;
  if (!bash || !isOlder(bash, OLDEST_BASH)) return undefined;
  const message = `${name} has bash ${bash}, and muster needs ${OLDEST_BASH} or later.`;
  return { code: 'old-system', message, next: 'Upgrade its distribution.' };
}

function* checkAge({ name, facts, system, minor }: Subject): Iterable<Finding> {
  const { systemd, kernel } = system;
  const bash = checkBash(name, facts);
  if (bash) yield bash;
  if (systemd === undefined || systemd < OLDEST_SYSTEMD) {
    const has = systemd === undefined ? 'does not run systemd' : `has systemd ${systemd}`;
    const message = `${name} ${has}, and muster needs systemd ${OLDEST_SYSTEMD} or later.`;
    yield { code: 'old-system', message, next: 'Use a current distribution that has systemd.' };
  }
  // From 1.34, kubeadm only warns of an old kernel.
  const oldest = minor === 32 || minor === 33 ? '4.19' : '3.10';
  if (isOlder(kernel, oldest)) {
    const message = `${name} has kernel ${kernel}, and kubeadm 1.${minor} needs ${oldest} or later.`;
    yield { code: 'old-system', message, ...orIgnore('Upgrade its kernel.', 'SystemVerification') };
  }
  if (!system.hasKernelConfig) {
    const message = `${name} has no /boot/config-${kernel} or /proc/config.gz, so kubeadm cannot check its kernel.`;
    yield { code: 'kernel', message, ...orIgnore("Put the kernel's configuration there.", 'SystemVerification') };
  }
}

function* checkSize({ name, entry, joinFacts: { capacity } }: Subject): Iterable<Finding> {
  if (entry.wanted?.role !== 'master') return;
  const { cpu = Infinity, memory = Infinity } = capacity;
  if (cpu < 2000)
    yield { code: 'too-small', message: `${name} has 1 CPU, and a master needs 2.`, ...orIgnore('Add one.', 'NumCPU') };
  const mebibytes = Math.floor(memory / 2 ** 20);
  if (mebibytes < MASTER_MEMORY_MIB) {
    const message = `${name} has ${mebibytes} MiB of memory, and a master needs ${MASTER_MEMORY_MIB}.`;
    yield { code: 'too-small', message, ...orIgnore('Add memory.', 'Mem') };
  }
}

function* checkCgroups({ name, system, minor, document, input }: Subject): Iterable<Finding> {
  const missing = CGROUP_CONTROLLERS.filter((controller) => !system.cgroupControllers.includes(controller));
  if (missing.length > 0) {
    const next = `Add to its kernel's command line, and reboot: ${missing.map((each) => `cgroup_enable=${each}`).join(' ')}`;
    const message = `${name} has no ${formatList(missing)} cgroup controller.`;
    yield { code: 'cgroups', message, ...orIgnore(next, 'SystemVerification') };
  }
  if (system.cgroupVersion === 2) return;
  const isRetired = minor >= FIRST_MINOR_WITHOUT_CGROUP_V1;
  const useV2 = "Add systemd.unified_cgroup_hierarchy=1 to its kernel's command line, and reboot.";
  const fails = kubeletArgument(document, 'fail-cgroupv1') ?? input.desired.kubeadm.kubelet.failCgroupV1 ?? isRetired;
  if (fails === true || fails === 'true') {
    const next = `${useV2} Or set failCgroupV1: false in the KubeletConfiguration.`;
    yield { code: 'cgroups', message: `${name} has cgroup v1, so its kubelet would not start.`, next };
  }
  if (isRetired) {
    const message = `${name} has cgroup v1, which kubeadm 1.${minor} refuses.`;
    yield { code: 'cgroups', message, ...orIgnore(useV2, 'SystemVerification') };
  }
}

function* checkCommands({ name, system, minor, preparedBy }: Subject): Iterable<Finding> {
  const present = [...system.commands, ...(preparedBy === 'install' ? INSTALLED_COMMANDS : [])];
  for (const [command, [first, last]] of Object.entries(KUBEADM_COMMANDS)) {
    if (present.includes(command) || minor < first || minor > last) continue;
    const message = `${name} has no ${command}, which kubeadm 1.${minor} needs.`;
    yield { code: 'missing-command', message, ...orIgnore('Install it there.', `FileExisting-${command}`) };
  }
}

function* checkModules({ name, system, preparedBy, input }: Subject): Iterable<Finding> {
  const isNeeded = { br_netfilter: preparedBy === 'install', ip_vs: input.desired.kubeadm.kubeProxy.mode === 'ipvs' };
  const missing = Object.entries(isNeeded).filter(
    ([module, needed]) => needed && system.missingModules.includes(module),
  );
  if (missing.length === 0) return;
  yield {
    code: 'kernel',
    message: `The kernel of ${name} has no module ${formatList(missing.map(([module]) => module))}.`,
    next: `Install the modules of kernel ${system.kernel} there: kernel-modules-extra with dnf, or linux-modules-extra with apt. After a kernel update, reboot.`,
    // The join itself succeeds without IPVS.
    isWarning: preparedBy !== 'install',
  };
}

function* checkSysctls({ name, nodeAddress, facts: { setup }, minor, input }: Subject): Iterable<Finding> {
  if (!setup) return;
  const orInstall = 'Or set install in Settings, and muster does that.';
  const [forwarding, check] = nodeAddress.includes(':')
    ? [IPV6_FORWARDING, 'FileContent--proc-sys-net-ipv6-conf-default-forwarding']
    : [IPV4_FORWARDING, 'FileContent--proc-sys-net-ipv4-ip_forward'];
  if (setup.sysctls[forwarding] !== '1') {
    const next = `Put ${forwarding} = 1 in a file in /etc/sysctl.d there, and run: sysctl --system\n${orInstall}`;
    yield {
      code: 'sysctl',
      message: `${name} does not forward packets, which its pods need.`,
      ...orIgnore(next, check),
    };
  }
  if (setup.sysctls[IPV4_BRIDGE_FILTER] !== '1') {
    // From 1.30, kubeadm leaves this to the pod network. Calico and Cilium have no bridge.
    const { network } = input.desired.settings;
    const isRequired = minor < 30 || network?.name === 'flannel';
    if (!isRequired && network !== undefined) return;
    const next = `Load br_netfilter there, also in /etc/modules-load.d, and set ${IPV4_BRIDGE_FILTER} = 1.\n${orInstall}`;
    yield {
      code: 'sysctl',
      message: `${name} does not filter bridged packets, so Services fail on a pod network with a bridge, such as Flannel.`,
      ...orIgnore(next, 'FileContent--proc-sys-net-bridge-bridge-nf-call-iptables'),
      isWarning: !isRequired,
    };
  }
}

/** Compares the first two numbers. */
function isOlder(version: string, oldest: string): boolean {
  const rank = (text: string): number => {
    const [major = NaN, minor = 0] = text.split('.').map((part) => Number.parseInt(part));
    return major * 1000 + minor;
  };
  return rank(version) < rank(oldest);
}
