import { RENEW_MS } from '../../../host/certificates.js';
import type { Machine } from '../../../host/machine.js';
import { advice, muster } from '../../../model/advice.js';
import { OperatorError } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { KUBELET_CREDENTIALS } from '../../../plan/rollout/certificates.js';
import { findStaleCertificate, RESTART_TIMEOUT_MS } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import { requireStaticImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { awaitServing, changeOrRollBack, explain, type Gate, RECOVERY_TIMEOUT_MS } from './health-gate.js';

export async function renewCertificates(
  { isLast, peersExpired }: StepOf<'renew-certificates'>,
  context: StepContext,
): Promise<void> {
  const { clock } = context.clients;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  await requireStaticImages(context);
  await requireNoOutage(context);
  const old = (await context.assertExpectedMachine(machine)).certificates ?? [];
  const before = await machine.upgrader.inspectParts();
  const input = await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context);
  const parts = before.map(({ part }) => part);
  const wasServing = before.every(({ serving }) => serving);

  const act = async (): Promise<Gate> => {
    context.announce('renewing the certificates', RENEW_MS);
    await machine.certificates.renewControlPlane(input, context.log);
    const { certificates = [] } = await context.assertExpectedMachine(machine);
    const isKept = certificates.some(
      ({ name, serial }) => name.endsWith('/apiserver.crt') && old.some((each) => each.serial === serial),
    );
    await context.awaitResult(0, () => Promise.resolve(isKept ? 'kubeadm has left the old apiserver.crt' : undefined));
    return {
      parts,
      deadline: clock.now() + RESTART_TIMEOUT_MS,
      also: () => findStaleCertificate(machine, certificates, context),
    };
  };

  // A rollback makes sense only if the old certificates still work.
  if (wasServing && !peersExpired && old.every(({ expires }) => expires > clock.now())) {
    const next = advice`It has its old certificates again. Correct the cause, and run: ${muster('certs renew')}`;
    return changeOrRollBack(context, { change: 'certificates', before, act, next });
  }

  const gate = await act();
  await machine.upgrader.commit('certificates');
  if (peersExpired) return context.awaitResult(RESTART_TIMEOUT_MS, async () => gate.also?.());
  const fault = await awaitServing(context, isLast ? gate : { ...gate, deadline: clock.now() + RECOVERY_TIMEOUT_MS });
  if (!fault) return;
  const message = `${context.host.name} has new certificates, but ${await explain(fault, context)}`;
  // A part that was already down must not stop the renewal on the other masters.
  const wasDown = before.some(({ part, serving }) => part === fault.part && !serving);
  if (wasDown && !isLast) return context.warn(message);
  throw new OperatorError({
    code: 'unconfirmed',
    message,
    next: advice`Correct the cause, and run: ${muster('certs renew')}`,
  });
}

/** A kubelet renews its own credentials, but only while they still work. */
export async function renewKubelet({ signer }: StepOf<'renew-kubelet'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await replaceKubeletCredentials(machine, signer, context);
  await context.awaitResult(0, async () => {
    const { certificates = [] } = await context.assertExpectedMachine(machine);
    const expired = certificates.find(
      (each) => KUBELET_CREDENTIALS.test(each.name) && each.expires < context.clients.clock.now(),
    );
    return expired && `${expired.name} is still expired`;
  });
}

/** `signer` is the address of the master whose CA signs them. */
export async function replaceKubeletCredentials(machine: Machine, signer: string, context: StepContext): Promise<void> {
  const { record, session, host } = context;
  const master = await context.connect(signer);
  const input = await kubeadmInputFor(record.hosts.get(signer) ?? host, master, session.desired.kubeadm, context);
  await machine.certificates.installForKubelet(await master.certificates.issueForKubelet(input, host.name));
}
