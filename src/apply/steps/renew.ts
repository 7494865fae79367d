import type { StepOf } from '../../model/step.js';
import { KUBELET_CREDENTIALS } from '../../plan/certificates.js';
import { kubeadmDocuments } from '../images/documents.js';
import { memberOrder } from '../member-order.js';
import type { StepContext } from '../step-context.js';
import { confirmCertificatesServed, confirmServing } from './health.js';

export async function renewCertificates({ isLast }: StepOf<'renew-certificates'>, context: StepContext): Promise<void> {
  const { host, record, world } = context;
  const machine = await context.reach();
  const before = (await context.recognise(machine)).certificates ?? [];
  // Where the others have expired too, this master cannot be whole again until they have had their turn.
  const wasWhole =
    !record.identity?.externalEtcd &&
    (await world.etcd.view().then(
      ({ members }) => members.every(({ healthy }) => healthy),
      () => false,
    ));

  await machine.certificates.renewControlPlane(
    await memberOrder(host, machine, await kubeadmDocuments(context), context),
    context.log,
  );
  const after = (await context.recognise(machine)).certificates ?? [];
  const isKept = after.some(
    ({ name, serial }) => name.endsWith('/apiserver.crt') && before.some((old) => old.serial === serial),
  );
  await context.confirm(0, () => Promise.resolve(isKept ? 'kubeadm has left the old apiserver.crt' : undefined));

  await confirmCertificatesServed(machine, context, wasWhole || isLast);
  if (wasWhole || isLast) await confirmServing(context);
}

/** A kubelet renews its own credentials, but only while they still work. */
export async function renewKubelet({ signer, name }: StepOf<'renew-kubelet'>, context: StepContext): Promise<void> {
  const { record, world, session } = context;
  const machine = await context.reach();
  const master = await context.reach(signer);
  const order = await memberOrder(record.hosts.get(signer) ?? context.host, master, session.desired.kubeadm, context);
  await machine.certificates.installForKubelet(
    await master.certificates.issueForKubelet(order, name),
    session.desired.kubeadm,
  );
  await context.confirm(0, async () => {
    const { certificates = [] } = await context.recognise(machine);
    const expired = certificates.find(
      (each) => KUBELET_CREDENTIALS.test(each.name) && each.expires < world.clock.now(),
    );
    return expired && `${expired.name} has still expired`;
  });
}
