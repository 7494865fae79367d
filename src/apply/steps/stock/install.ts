import type { LocalFile } from '../../../download/local-file.js';
import type { Machine } from '../../../host/machine.js';
import { INSTALL_MS } from '../../../host/release/installer.js';
import type { HostFacts } from '../../../model/host-facts.js';
import { ownCriSocket } from '../../../model/kubeadm.js';
import type { PackagedCommand } from '../../../model/packages.js';
import { problemOf, Refusal } from '../../../model/problem.js';
import { isArchitecture, type Program, releaseFile } from '../../../model/release.js';
import type { StepOf } from '../../../model/step.js';
import { requiredCommands, unsupportedArchitecture } from '../../../plan/software/release.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';
import { download, uploadFiles } from '../../transfer.js';
import { noLongerBlank } from '../join/join.js';

const RUNTIME_STARTS_MS = 30_000;

export async function installRelease(step: StepOf<'install-release'>, context: StepContext): Promise<void> {
  const { machine, facts } = await context.inspect({ whenIdle: true, withJoinFacts: true });
  const programs = step.programs.filter(({ name, version }) => facts.marks?.[name] !== version);
  const packages = step.packages.filter((command) => !facts.joinFacts?.commands?.includes(command));
  // A file that cannot be had is found before the host is changed.
  const files = await downloadPrograms(programs, facts, context);

  await recordAsJoining(step, machine, facts, context);
  const installed = await installPackages(packages, step.version, machine, context);
  await uploadFiles(files, machine, context, machine.releases.uploadsFor(programs));
  await context.awaitTurn('to install');
  context.announce('install', INSTALL_MS);
  await machine.releases.install(programs, step.version, context.session.desired.kubeadm, context.log);

  await context.awaitResult(RUNTIME_STARTS_MS, async () => {
    const { kubeadm, kubelet, criSocket, commands = [] } = (await machine.inspect(undefined, true)).joinFacts ?? {};
    const missing = [
      ...installed.filter((command) => !commands.includes(command)),
      ...programs.flatMap(({ name }) => (name === 'cni-plugins' && !commands.includes(name) ? 'CNI plugins' : [])),
      ...Object.entries({ kubeadm, kubelet }).flatMap(([name, version]) => (version ? [] : `${name} that runs`)),
      ...(criSocket || ownCriSocket(context.session.desired.kubeadm) ? [] : ['running container runtime']),
    ];
    return missing.length > 0 ? `it has no ${missing.join(', and no ')}` : undefined;
  });
}

export async function uploadRelease({ programs }: StepOf<'upload-release'>, context: StepContext): Promise<void> {
  const { machine, facts } = await context.inspect();
  await uploadFiles(await downloadPrograms(programs, facts, context), machine, context);
}

/** Returns those that it installed. A site that needs a bundle may have no package repository either. */
async function installPackages(
  commands: readonly PackagedCommand[],
  version: string,
  machine: Machine,
  context: StepContext,
): Promise<readonly PackagedCommand[]> {
  if (commands.length === 0) return [];
  context.announce(`install ${formatList(commands)}`, INSTALL_MS);
  try {
    await machine.releases.installPackages('packages', commands, context.log);
    return commands;
  } catch (error) {
    const hasBundle = context.session.desired.settings.install?.bundle !== undefined;
    const isNeeded = commands.some((command) => requiredCommands(version).includes(command));
    if (!hasBundle || isNeeded || problemOf(error).code !== 'command-failed') throw error;
    context.warn(
      `${context.label.name} has no ${formatList(commands)}, and no package repository that has it. Kubernetes runs without. But a pod network may need it, and a removal then leaves kube-proxy's rules until the next reboot.`,
    );
    return [];
  }
}

/** One after another, so that the progress shows one file. Hosts of one architecture share each download. */
async function downloadPrograms(
  programs: readonly Program[],
  { architecture }: HostFacts,
  context: StepContext,
): Promise<Map<string, LocalFile>> {
  if (!isArchitecture(architecture)) throw new Refusal(unsupportedArchitecture(context.label.name, architecture));
  const files = new Map<string, LocalFile>();
  for (const program of programs)
    files.set(program.name, await download(releaseFile(program, architecture), program.name, context));
  return files;
}

/** From its first change on, a host is on record, so that a removal or a reset takes back whatever was installed. */
async function recordAsJoining(
  { host: address, name, role, nodeAddress, standsInFor }: StepOf<'install-release'>,
  { login, hostKey }: Machine,
  { machineId, kubernetesFiles }: HostFacts,
  { record, session }: StepContext,
): Promise<void> {
  if (record.hosts.get(address)?.phase === 'joining') return;
  if (kubernetesFiles[0] !== undefined) throw noLongerBlank(name, kubernetesFiles[0]);
  const identity = { address, name, role, nodeAddress, standsInFor, logins: [login], hostKey, machineId };
  await session.store.change({ put: [{ ...identity, phase: 'joining', ca: record.identity?.ca }] });
  session.targets.pins.delete(address);
}
