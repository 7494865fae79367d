import { fingerprintOf, splitPem } from '../../../util/pem.js';
import { formatList } from '../../../util/words.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { authoritiesOn, readTrusted, recordRotation, rotationOf } from './rotation.js';

/** Long enough for another controller manager to take the lead. */
const CONTROLLER_MS = 180_000;

/** Until this is recorded nothing trusts the new set, so one that a killed run has left does no harm. */
export async function createAuthorities(context: StepContext): Promise<void> {
  const { identity } = context;
  const machine = await context.connect();
  const input = await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context);
  const authorities = authoritiesOn(machine, context);
  const from = fingerprintOf(await authorities.readTrusted());
  const to = await authorities.create(input);
  const caHistory = [...new Set([...(identity.caHistory ?? [identity.ca]), from, to])];
  await context.session.store.change({
    fields: { identity: { ...identity, caHistory }, caRotation: { from, to, phase: 'trusting' } },
  });
}

export async function publishAuthorities(context: StepContext): Promise<void> {
  await publish(await readTrusted(context), context);
  await recordRotation({ phase: 'issuing', publishedAt: await context.clients.kube.trust.now() }, context);
}

export async function endRotation(context: StepContext): Promise<void> {
  const { from, isUndo } = rotationOf(context);
  await alignTrust(context);
  const { identity } = context;
  // The last CA of the history is the one in use.
  const caHistory = identity.caHistory?.filter((each) => !isUndo || each !== from);
  await context.session.store.change({ fields: { identity: { ...identity, caHistory }, caRotation: undefined } });
}

/** Takes every CA and key that the masters no longer trust out of the cluster's objects. */
export async function alignTrust(context: StepContext): Promise<void> {
  const { trust } = context.clients.kube;
  const trusted = await readTrusted(context);
  await publish(trusted, context);
  const current = splitPem(trusted).map(fingerprintOf);
  const former = (context.identity.caHistory ?? []).filter((each) => !current.includes(each));

  await context.awaitResult(CONTROLLER_MS, async () => {
    const accepted = await trust.readClientCas();
    if (accepted && !accepted.some((pem) => former.includes(fingerprintOf(pem)))) return undefined;
    if (accepted) await trust.resetClientCas();
    return 'the ConfigMap extension-apiserver-authentication has not been written again';
  });
  // A Secret whose service account is gone never gets a token, and that must not hold up the rotation.
  const pending = await context.poll(CONTROLLER_MS / 3, async () => {
    const secrets = await trust.reissueTokens();
    return secrets.length === 0 ? undefined : `Kubernetes has not put a new token in ${formatList(secrets)}`;
  });
  if (pending) context.warn(`${pending}.`);
}

async function publish(trusted: string, context: StepContext): Promise<void> {
  const { trust } = context.clients.kube;
  await trust.publish(trusted);
  await context.awaitResult(CONTROLLER_MS, async () => {
    const outdated = await trust.listOutdatedNamespaces(trusted);
    return outdated.length === 0 ? undefined : `kube-root-ca.crt is not up to date in ${formatList(outdated)}`;
  });
}
