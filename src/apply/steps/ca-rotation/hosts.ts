import type { Authorities, MasterStage } from '../../../host/authorities.js';
import { RENEW_MS } from '../../../host/certificates.js';
import type { FileContents } from '../../../host/file-contents.js';
import type { Machine } from '../../../host/machine.js';
import { advice, muster } from '../../../model/advice.js';
import type { CaRotation, HostStage } from '../../../model/ca-rotation.js';
import type { Certificate } from '../../../model/host-facts.js';
import { OperatorError } from '../../../model/problem.js';
import { isInService } from '../../../model/record.js';
import { fingerprintOf, splitPem } from '../../../util/pem.js';
import { findStaleCertificate, RESTART_TIMEOUT_MS, watchNode } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import { requireStaticImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { changeOrRollBack, type Gate } from '../rollout/health-gate.js';
import { replaceKubeletCredentials } from '../rollout/renew.js';
import { authoritiesOn, readTrusted, recordRotation, reroute, rotationOf } from './rotation.js';

/** A certificate that each of these stages must replace. */
const REISSUED: Partial<Record<HostStage, string>> = {
  'sign-with-ca': '/apiserver-kubelet-client.crt',
  'reissue-kubelet': '/kubelet-client-current.pem',
  'serve-with-ca': '/apiserver.crt',
};

/** Takes the host through one stage. A host that does not serve afterwards gets its files back. */
export async function changeAuthorities(stage: MasterStage, context: StepContext): Promise<void> {
  const rotation = rotationOf(context);
  const machine = await context.connect();
  const authorities = authoritiesOn(machine, context);
  await context.awaitEarlierJob(machine);
  if (context.host.role === 'master') await requireStaticImages(context);
  await requireNoOutage(context);
  const [before, old] = await Promise.all([machine.upgrader.inspectParts(), readCertificates(machine, context)]);
  const change = await prepareChange(stage, machine, context);
  if (stage === 'drop-ca') await recordRotation({ phase: 'dropping' }, context);

  const act = async (): Promise<Gate> => {
    context.announce('changing the CAs, and restarting', RENEW_MS);
    await change();
    reroute(context);
    const certificates = await confirmReissued(stage, old, machine, context);
    await context.awaitResult(0, () => findWrongTrust(stage, rotation, authorities));
    const reports = watchNode(context);
    return {
      parts: before.map(({ part }) => part),
      deadline: context.clients.clock.now() + RESTART_TIMEOUT_MS,
      also: async () => (await findStaleCertificate(machine, certificates, context)) ?? reports(),
    };
  };
  const next = advice`Correct the cause, and run the same command again. For the cause, run: ${muster('status')}`;
  await changeOrRollBack(context, { change: 'authorities', before, act, next });
  await authorities.note(rotation, stage);
}

/** The restart also makes the kubelet fetch new tokens for its pods, so every API server must sign with the new key. */
export async function reissueKubelet(context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const old = await readCertificates(machine, context);
  await replaceKubeletCredentials(machine, (await context.clients.kube.access()).master.address, context);
  await confirmReissued('reissue-kubelet', old, machine, context);
  await context.awaitResult(RESTART_TIMEOUT_MS, watchNode(context));
  await authoritiesOn(machine, context).note(rotationOf(context), 'reissue-kubelet');
}

/** Fetches what the change needs, so that a failure to do so leaves the host alone. */
async function prepareChange(stage: MasterStage, machine: Machine, context: StepContext): Promise<() => Promise<void>> {
  const [rotation, authorities] = [rotationOf(context), authoritiesOn(machine, context)];
  if (context.host.role !== 'master') {
    const trusted = await readTrusted(context);
    return () => authorities.changeWorker(trusted, context.log);
  }
  if (stage === 'trust-ca') await authorities.receive(rotation, await fetchNewSet(context));
  const input = await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context);
  return () => authorities.changeMaster(stage, rotation, input, context.log);
}

/** The keys pass through our memory only. */
async function fetchNewSet(context: StepContext): Promise<FileContents> {
  const masters = [...context.record.hosts.values()].filter((host) => host.role === 'master' && isInService(host));
  for (const { address } of masters) {
    const set = await authoritiesOn(await context.connect(address), context).read(rotationOf(context));
    if (set) return set;
  }
  throw new OperatorError({
    code: 'files-missing',
    message: 'No master has the keys of the new CAs any more.',
    next: advice`Run ${muster('certs rotate-ca', '--undo')}, and then begin again.`,
  });
}

async function readCertificates(machine: Machine, context: StepContext): Promise<readonly Certificate[]> {
  return (await context.assertExpectedMachine(machine)).certificates ?? [];
}

async function confirmReissued(
  stage: HostStage,
  old: readonly Certificate[],
  machine: Machine,
  context: StepContext,
): Promise<readonly Certificate[]> {
  const certificates = await readCertificates(machine, context);
  const file = REISSUED[stage];
  const kept = certificates.find(
    ({ name, serial }) => file !== undefined && name.endsWith(file) && old.some((each) => each.serial === serial),
  );
  await context.awaitResult(0, () => Promise.resolve(kept && `${kept.name} is still the old one`));
  return certificates;
}

async function findWrongTrust(
  stage: HostStage,
  { from, to, isUndo }: CaRotation,
  authorities: Authorities,
): Promise<string | undefined> {
  const trusted = splitPem(await authorities.readTrusted()).map(fingerprintOf);
  if (!trusted.includes(to)) return `its ca.crt lacks the CA ${to}`;
  if (stage === 'drop-ca') return trusted.includes(from) ? `its ca.crt still has the CA ${from}` : undefined;
  return isUndo || trusted.includes(from) ? undefined : `its ca.crt lacks the CA ${from}`;
}
