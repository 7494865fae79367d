import { ownCriSocket } from '../../model/kubeadm.js';
import type { PackagedCommand } from '../../model/packages.js';
import type { Problem } from '../../model/problem.js';
import {
  ARCHITECTURES,
  isArchitecture,
  KUBERNETES_PROGRAMS,
  type Program,
  type ProgramName,
  programsFor,
} from '../../model/release.js';
import { minorOf } from '../../model/version.js';
import { formatList } from '../../util/words.js';
import type { HostWork } from '../builder.js';
import { type Inventory, isWorking, type MatchedHost } from '../inventory/match-hosts.js';
import type { JoiningChange } from '../membership/change.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { checkBundle } from './bundle.js';

const RUNTIMES = ['containerd', 'crio', 'dockerd'];

/** Under `install`, a joining host gets the programs and packages that nobody else has installed there. */
export function planInstall({ entry, join }: JoiningChange, input: PlanInput): HostWork | undefined {
  const source = currentSoftware(input);
  if (source.kind !== 'release') return undefined;
  const { version } = source;
  const programs = programsToInstall(entry, input);
  // A host that is wiped first loses the packages that we installed, so it is asked about all of them again.
  const has = entry.recorded ? [] : (entry.facts?.joinFacts?.commands ?? []);
  const packages = commandsFor(version, input).filter((command) => !has.includes(command));
  const { role, nodeAddress } = join;
  const standsInFor = entry.wanted?.standsInFor;
  const others = programs.filter(({ name }) => !KUBERNETES_PROGRAMS.some((each) => each === name));
  const listed = [
    ...(others.length < programs.length ? [`Kubernetes ${version}`] : []),
    ...others.map((program) => `${program.name} ${program.version}`),
  ];
  const notes = [
    ...(packages.length > 0 ? [`from apt or dnf, where it lacks them: ${packages.join(', ')}`] : []),
    ...(isTheirs('containerd', entry, input) ? ['it keeps its own container runtime, as it is'] : []),
    ...(isTheirs('kubelet', entry, input) ? ['it keeps its own kubeadm and kubelet'] : []),
  ];
  const action = { kind: 'install-release', version, programs, packages, role, nodeAddress, standsInFor } as const;
  return { ...action, detail: listed.join(', '), notes };
}

/** What keeps muster from installing on a joining host. */
export function checkInstall(entry: MatchedHost, input: PlanInput): Problem | undefined {
  const { name, facts } = entry;
  if (currentSoftware(input).kind !== 'release') return undefined;
  if (!isArchitecture(facts?.architecture)) return unsupportedArchitecture(name, facts?.architecture);
  if (input.bundle && isTheirs('containerd', entry, input) && !facts.joinFacts?.commands?.includes('ctr')) {
    const message = `${name} has a container runtime of its own, and no ctr with which to import the bundle's images.`;
    return {
      code: 'no-runtime',
      message,
      next: 'A bundle needs containerd. Uninstall that runtime, or use a registry.',
    };
  }
  return checkBundle(programsToInstall(entry, input), facts.architecture, input);
}

function programsToInstall(entry: MatchedHost, input: PlanInput): Program[] {
  const source = currentSoftware(input);
  if (source.kind !== 'release') return [];
  return programsFor(source.version, source.install).filter(({ name }) => !isTheirs(name, entry, input));
}

/** Whether somebody else has installed this program, or one that does its job. muster never takes that over. */
export function isTheirs(name: ProgramName, entry: MatchedHost, input: PlanInput): boolean {
  const { marks = {}, joinFacts } = entry.facts ?? {};
  if (name in marks || !joinFacts) return false;
  const { commands = [], kubeadm, kubelet, criSocket = ownCriSocket(input.desired.kubeadm) } = joinFacts;
  switch (name) {
    case 'containerd':
      return criSocket !== undefined || RUNTIMES.some((runtime) => commands.includes(runtime));
    case 'runc':
      return commands.includes(name) || isTheirs('containerd', entry, input);
    case 'kubeadm':
    case 'kubelet':
      return !('kubeadm' in marks) && (kubeadm !== undefined || kubelet !== undefined);
    default:
      return commands.includes(name);
  }
}

/** muster installed this host's kubelet, and so may replace it. */
export function hasOurKubernetes({ facts }: MatchedHost): boolean {
  return facts?.marks?.kubelet !== undefined;
}

/** What unpacks the release files, and what kubeadm's preflight checks ask for. */
export function requiredCommands(version: string): PackagedCommand[] {
  const minor = minorOf(version);
  return [
    ...(['tar', 'gzip'] as const),
    ...(minor <= 32 ? (['iptables', 'ethtool'] as const) : []),
    ...(minor <= 31 ? (['conntrack', 'socat'] as const) : []),
  ];
}

/** The CNI plugins call iptables. A wipe needs it too, and the tools of kube-proxy's mode, to take its rules away. */
function commandsFor(version: string, { desired }: PlanInput): PackagedCommand[] {
  const { mode } = desired.kubeadm.kubeProxy;
  const ofMode: PackagedCommand[] = mode === 'ipvs' ? ['ipvsadm', 'ipset'] : mode === 'nftables' ? ['nft'] : [];
  return [...new Set<PackagedCommand>([...requiredCommands(version), 'iptables', ...ofMode])];
}

export function unsupportedArchitecture(name: string, architecture: string | undefined): Problem {
  return {
    code: 'unsupported-architecture',
    message: `${name} is a ${architecture} machine, and muster installs only on ${formatList(ARCHITECTURES)}.`,
    next: 'Install a container runtime, kubeadm and the kubelet there yourself, and leave install out of Settings.',
  };
}

/** A version that the Clusterfile names, and that hosts which have joined do not have. */
export function listOtherVersions({ desired }: PlanInput, { entries }: Inventory): string[] {
  const { install } = desired.settings;
  if (!install?.versions) return [];
  const named = Object.values(install.versions);
  return programsFor(install.kubernetes, install).flatMap(({ name, version }) => {
    const differing = entries.filter(isWorking).filter(({ facts }) => (facts.marks?.[name] ?? version) !== version);
    if (!named.includes(version) || differing.length === 0) return [];
    const hosts = formatList(differing.map((entry) => entry.name));
    return `${name} ${version} counts only for hosts that join from now on. To get it on ${hosts}, remove and join each again.`;
  });
}
