import { RENEW_MS } from '../../../host/certificates.js';
import { advice, muster } from '../../../model/advice.js';
import { OperatorError } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { KUBELET_CREDENTIALS } from '../../../plan/rollout/certificates.js';
import { findStaleCertificate, RETURNS_MS } from '../../checks.js';
import { kubeadmDocuments } from '../../images/kubeadm-documents.js';
import { kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { awaitServing, changeOrRollBack, explain, type Gate, RECOVERS_MS } from './health-gate.js';

export async function renewCertificates(
  { isLast, peersExpired }: StepOf<'renew-certificates'>,
  context: StepContext,
): Promise<void> {
  const { clock } = context.clients;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const old = (await context.assertExpectedMachine(machine)).certificates ?? [];
  const before = await machine.upgrader.inspectParts();
  const order = await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context);
  const parts = before.map(({ part }) => part);
  const wasServing = before.every(({ serving }) => serving);

  const act = async (): Promise<Gate> => {
    context.announce('renewing the certificates', RENEW_MS);
    await machine.certificates.renewControlPlane(order, context.log);
    const { certificates = [] } = await context.assertExpectedMachine(machine);
    const isKept = certificates.some(
      ({ name, serial }) => name.endsWith('/apiserver.crt') && old.some((each) => each.serial === serial),
    );
    await context.awaitResult(0, () => Promise.resolve(isKept ? 'kubeadm has left the old apiserver.crt' : undefined));
    return {
      parts,
      deadline: clock.now() + RETURNS_MS,
      also: () => findStaleCertificate(machine, certificates, context),
    };
  };

  // Certificates that have expired are nothing to go back to.
  if (wasServing && !peersExpired && old.every(({ expires }) => expires > clock.now())) {
    const next = advice`It has its old certificates again. Correct the cause, and run: ${muster('certs renew')}`;
    return changeOrRollBack(context, { change: 'certificates', before, act, next });
  }

  const gate = await act();
  await machine.upgrader.commit('certificates');
  if (peersExpired) return context.awaitResult(RETURNS_MS, async () => gate.also?.());
  const trouble = await awaitServing(context, isLast ? gate : { ...gate, deadline: clock.now() + RECOVERS_MS });
  if (!trouble) return;
  const message = `${context.host.name} has new certificates, but ${await explain(trouble, context)}`;
  // What was down before must not keep the other masters' certificates from being renewed.
  const wasDown = before.some(({ part, serving }) => part === trouble.part && !serving);
  if (wasDown && !isLast) return context.warn(message);
  throw new OperatorError({
    code: 'unconfirmed',
    message,
    next: advice`Correct the cause, and run: ${muster('certs renew')}`,
  });
}

/** A kubelet renews its own credentials, but only while they still work. */
export async function renewKubelet({ signer, name }: StepOf<'renew-kubelet'>, context: StepContext): Promise<void> {
  const { record, clients, session } = context;
  const machine = await context.connect();
  const master = await context.connect(signer);
  const order = await kubeadmInputFor(
    record.hosts.get(signer) ?? context.host,
    master,
    session.desired.kubeadm,
    context,
  );
  await machine.certificates.installForKubelet(await master.certificates.issueForKubelet(order, name));
  await context.awaitResult(0, async () => {
    const { certificates = [] } = await context.assertExpectedMachine(machine);
    const expired = certificates.find(
      (each) => KUBELET_CREDENTIALS.test(each.name) && each.expires < clients.clock.now(),
    );
    return expired && `${expired.name} has still expired`;
  });
}
