import { kubeletArgument, patchesDir } from '../../model/kubeadm.js';
import type { RuntimeFacts } from '../../model/system-facts.js';
import { currentSoftware } from '../plan-input.js';
import { isTheirs } from '../software/release.js';
import type { Finding, Subject } from './finding.js';

const FIRST_MINOR_THAT_ASKS_THE_RUNTIME = 31;

/** Whether the runtime and the kubelet that somebody else has installed would work with this cluster. */
export function* checkRuntime(subject: Subject): Iterable<Finding> {
  const { name, entry, system, joinFacts, preparedBy, input } = subject;
  if (preparedBy === 'image') return;
  const keepsKubelet = joinFacts.kubelet && (preparedBy === undefined || isTheirs('kubelet', entry, input));
  if (keepsKubelet && ['masked', 'not-found'].includes(system.kubeletUnit)) {
    const isMasked = system.kubeletUnit === 'masked';
    yield {
      code: 'not-prepared',
      message: `${name} has a kubelet, but ${isMasked ? 'its systemd unit is masked' : 'no systemd unit for it'}.`,
      next: isMasked ? 'Run there: systemctl unmask kubelet' : "Install kubelet.service, with kubeadm's drop-in.",
    };
  }

  if (preparedBy === 'install' && !isTheirs('containerd', entry, input)) return;
  if (system.deadSocket !== undefined) {
    const message = `${name} has no ${system.deadSocket}, which the Clusterfile names as criSocket.`;
    yield { code: 'no-runtime', message, next: 'Start its container runtime, or correct criSocket.' };
  }
  if (system.runtime?.hasCriDisabled) {
    yield {
      code: 'no-runtime',
      message: `The containerd of ${name} has its CRI plugin disabled, as in Docker's packages, so a kubelet cannot use it.`,
      next: 'Take "cri" out of disabled_plugins in /etc/containerd/config.toml there, and run: systemctl restart containerd',
    };
  } else if (system.runtime) {
    yield* checkDriver(system.runtime, subject);
  }
}

function* checkDriver(runtime: RuntimeFacts, { name, document, minor, input }: Subject): Iterable<Finding> {
  const { kubeadm: documents } = input.desired;
  const configured = documents.kubelet.cgroupDriver === 'cgroupfs' ? 'cgroupfs' : 'systemd';
  const driver = kubeletArgument(document, 'cgroup-driver') ?? configured;
  if (runtime.cgroupDriver === undefined || runtime.cgroupDriver === driver) return;
  if (minor >= FIRST_MINOR_THAT_ASKS_THE_RUNTIME && tellsItsDriver(runtime)) return;
  const change =
    runtime.name === 'containerd'
      ? `Set SystemdCgroup = ${driver === 'systemd'} in /etc/containerd/config.toml there, and restart containerd.`
      : `Give ${runtime.name} the ${driver} driver there.`;
  yield {
    code: 'cgroup-driver',
    message: `${runtime.name} on ${name} uses the cgroup driver ${runtime.cgroupDriver}, and the cluster's kubelets use ${driver}.`,
    next: input.record.identity ? change : `${change} Or set cgroupDriver in the KubeletConfiguration.`,
    // A patch or an image may give the kubelet another driver than the Clusterfile does.
    isWarning: patchesDir(documents) !== undefined || currentSoftware(input).kind === 'image',
  };
}

/** The kubelet then takes the runtime's driver, whatever its own configuration says. */
function tellsItsDriver({ name, version }: RuntimeFacts): boolean {
  return name === 'CRI-O' || (name === 'containerd' && !/^v?1\./.test(version));
}
