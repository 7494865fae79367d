import type { KubeadmInput } from '../../../host/kubeadm/input.js';
import { advice, muster } from '../../../model/advice.js';
import type { Document } from '../../../model/desired.js';
import type { HostFacts } from '../../../model/host-facts.js';
import { ownCriSocket, patchesDir } from '../../../model/kubeadm.js';
import { type Component, isOnMasters } from '../../../model/rollout.js';
import type { StepOf } from '../../../model/step.js';
import { isRewritten } from '../../../plan/rollout/reconfigure.js';
import { parseDuration } from '../../../util/duration.js';
import { findStaleCertificate, requireHealthyEtcd, watchNode } from '../../checks.js';
import { requireStaticImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { changeOrRollBack, SETTLE_MS } from './health-gate.js';
import { recordBegun, recordRolledBack, recordUpdated } from './pending-documents.js';
import { reconfigureProxy } from './reconfigure-proxy.js';

/** Including the settling time and the rollback, a change that never serves is undone within two minutes. */
const SERVE_TIMEOUT_MS = 85_000;
/** Delays the host's own rollback timer, so that muster can commit or roll back first. */
const TIMER_MARGIN_MS = 15_000;

export async function reconfigure({ components }: StepOf<'reconfigure'>, context: StepContext): Promise<void> {
  const onHost = components.filter((component) => component !== 'kube-proxy');
  if (onHost.length > 0) await reconfigureHost(onHost, context);
  if (components.includes('kube-proxy')) await reconfigureProxy(context);
}

/** Neither the change nor its rollback needs the API. */
async function reconfigureHost(components: readonly Component[], context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const facts = await context.assertExpectedMachine(machine);
  const before = await machine.upgrader.inspectParts();
  const withControlPlane = components.includes('control-plane');
  const isBroken = before.some((status) => !status.serving && isRewritten(status, components));
  if (components.some(isOnMasters) && !isBroken) await requireHealthyEtcd(context);
  if (components.some(isOnMasters)) await requireStaticImages(context);

  const input = forHost(await kubeadmInputFor(context.host, machine, await kubeadmDocuments(context), context), facts);
  const limitMs = findLimit(input, components.some(isOnMasters));
  const begun = await recordBegun(components, context);
  await changeOrRollBack(context, {
    change: 'configuration',
    before,
    act: async () => {
      const deadline = context.clients.clock.now() + limitMs;
      await machine.upgrader.reconfigure(input, components, limitMs + SETTLE_MS + TIMER_MARGIN_MS, context.log);
      const checkNode = components.includes('kubelet') ? watchNode(context) : undefined;
      const { certificates = [] } = await context.assertExpectedMachine(machine);
      return {
        parts: before
          .filter(
            ({ part, serving }) =>
              withControlPlane || serving || part === 'kubelet' || (part === 'etcd' && components.includes(part)),
          )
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

/** Keeps a master's running version, even halfway through an upgrade, and the patches and CRI socket of a join. */
export function forHost(input: KubeadmInput, { apiServer }: HostFacts): KubeadmInput {
  const { documents, cluster } = input;
  const directory = patchesDir(documents);
  const nodeRegistration = { ...(documents.init.nodeRegistration as Document), criSocket: ownCriSocket(documents) };
  const init = { ...documents.init, nodeRegistration, ...(directory && { patches: { directory } }) };
  const version = /^v\d+\.\d+\.\d+$/.exec(apiServer?.version ?? '')?.[0] ?? cluster.version;
  return { ...input, cluster: { ...cluster, version }, documents: { ...documents, init } };
}

/** A longer timeout in kubeadm's configuration lengthens this wait too, for slow hosts. */
function findLimit({ documents }: KubeadmInput, withControlPlane: boolean): number {
  const timeouts = (documents.init.timeouts ?? {}) as Record<string, string | undefined>;
  const given = timeouts[withControlPlane ? 'controlPlaneComponentHealthCheck' : 'kubeletHealthCheck'];
  return Math.max(SERVE_TIMEOUT_MS, parseDuration(given ?? '') ?? 0);
}
