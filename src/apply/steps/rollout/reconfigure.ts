import type { KubeadmInput } from '../../../host/kubeadm/input.js';
import { advice, muster } from '../../../model/advice.js';
import type { Document } from '../../../model/desired.js';
import type { HostFacts } from '../../../model/host-facts.js';
import { ownCriSocket, patchesDir } from '../../../model/kubeadm.js';
import type { Component } from '../../../model/rollout.js';
import type { StepOf } from '../../../model/step.js';
import { isRewritten } from '../../../plan/rollout/reconfigure.js';
import { parseDuration } from '../../../util/duration.js';
import { findStaleCertificate, requireHealthyEtcd, watchNode } from '../../checks.js';
import { kubeadmDocuments } from '../../images/kubeadm-documents.js';
import { kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { changeOrRollBack, SETTLE_MS } from './health-gate.js';
import { recordBegun, recordRolledBack, recordUpdated } from './pending-documents.js';
import { reconfigureProxy } from './reconfigure-proxy.js';
import { uploadConfig } from './upload-config.js';

export { uploadConfig } from './upload-config.js';

/** With the settling time and the way back, a change that never serves is undone within two minutes. */
const SERVES_MS = 85_000;
/** The host's own timer fires only after we have had the time to decide. */
const DECIDES_MS = 15_000;

export async function reconfigure({ components }: StepOf<'reconfigure'>, context: StepContext): Promise<void> {
  const onHost = components.filter((component) => component !== 'kube-proxy');
  if (onHost.length > 0) await reconfigureHost(onHost, context);
  if (components.includes('kube-proxy')) await reconfigureProxy(context);
}

/** Neither the change nor the way back needs the API. */
async function reconfigureHost(components: readonly Component[], context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const facts = await context.assertExpectedMachine(machine);
  const before = await machine.upgrader.inspectParts();
  const withControlPlane = components.includes('control-plane');
  const isBroken = before.some((status) => !status.serving && isRewritten(status, components));
  if (withControlPlane && !isBroken) await requireHealthyEtcd(context);

  const order = forHost(await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context), facts);
  const limitMs = findLimit(order, withControlPlane);
  const begun = await recordBegun(components, context);
  await changeOrRollBack(context, {
    change: 'configuration',
    before,
    act: async () => {
      const deadline = context.clients.clock.now() + limitMs;
      await machine.upgrader.reconfigure(order, components, limitMs + SETTLE_MS + DECIDES_MS, context.log);
      const checkNode = components.includes('kubelet') ? watchNode(context) : undefined;
      const { certificates = [] } = await context.assertExpectedMachine(machine);
      return {
        parts: before
          .filter(({ part, serving }) => withControlPlane || serving || part === 'kubelet')
          .map(({ part }) => part),
        deadline,
        also: async () =>
          (withControlPlane ? await findStaleCertificate(machine, certificates, context) : undefined) ?? checkNode?.(),
      };
    },
    onRolledBack: () => recordRolledBack(begun, context),
    next: advice`The cluster still stores its old configuration. Correct the Clusterfile or put the old one back, and run: ${muster('apply')}`,
  });
  await recordUpdated(components, context);
}

/** A master keeps its own version, also halfway through an upgrade, and any host the patches and runtime of a join. */
function forHost(order: KubeadmInput, { apiServer }: HostFacts): KubeadmInput {
  const { documents, cluster } = order;
  const directory = patchesDir(documents);
  const nodeRegistration = { ...(documents.init.nodeRegistration as Document), criSocket: ownCriSocket(documents) };
  const init = { ...documents.init, nodeRegistration, ...(directory && { patches: { directory } }) };
  const version = /^v\d+\.\d+\.\d+$/.exec(apiServer?.version ?? '')?.[0] ?? cluster.version;
  return { ...order, cluster: { ...cluster, version }, documents: { ...documents, init } };
}

/** kubeadm's own timeouts lengthen the wait, for hosts that are slow. */
function findLimit({ documents }: KubeadmInput, withControlPlane: boolean): number {
  const timeouts = (documents.init.timeouts ?? {}) as Record<string, string | undefined>;
  const given = timeouts[withControlPlane ? 'controlPlaneComponentHealthCheck' : 'kubeletHealthCheck'];
  return Math.max(SERVES_MS, parseDuration(given ?? '') ?? 0);
}
