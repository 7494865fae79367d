import type { KubeadmInput } from '../../../host/kubeadm/input.js';
import type { Machine } from '../../../host/machine.js';
import type { HostExtras } from '../../../host/upgrader.js';
import { advice, muster } from '../../../model/advice.js';
import type { Document, KubeadmDocuments } from '../../../model/desired.js';
import { withEncryption } from '../../../model/encryption.js';
import { isControlPlanePart } from '../../../model/files.js';
import { groupOf } from '../../../model/group.js';
import type { HostFacts } from '../../../model/host-facts.js';
import { ownCriSocket, patchesDir } from '../../../model/kubeadm.js';
import { type Component, type FileWork, isOnMasters } from '../../../model/rollout.js';
import type { StepOf } from '../../../model/step.js';
import { isRewritten } from '../../../plan/rollout/reconfigure.js';
import { parseDuration } from '../../../util/duration.js';
import { findStaleCertificate, requireHealthyEtcd, watchNode } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import { requireStaticImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { confirmFiles, orderFiles, withKubeletPatch } from '../group.js';
import { changeOrRollBack, undoDelayFor } from './health-gate.js';
import { recordBegun, recordRolledBack, recordUpdated } from './pending-documents.js';
import { reconfigureProxy } from './reconfigure-proxy.js';

/** Including the settling time and the rollback, a change that never serves is undone within two minutes. */
const SERVE_TIMEOUT_MS = 85_000;

interface HostReconfiguration extends Partial<FileWork> {
  readonly components: readonly Component[];
  /** The text of a master's new EncryptionConfiguration, or an empty one to take it away. */
  readonly encryption?: string;
}

export async function reconfigure(step: StepOf<'reconfigure'>, context: StepContext): Promise<void> {
  const { components, files, restarts } = step;
  const onHost = components.filter((component) => component !== 'kube-proxy');
  if (onHost.length > 0 || files) await reconfigureHost({ components: onHost, files, restarts }, context);
  if (components.includes('kube-proxy')) await reconfigureProxy(context);
}

/** Neither the change nor its rollback needs the API. */
export async function reconfigureHost(wanted: HostReconfiguration, context: StepContext): Promise<void> {
  const { components, restarts = [] } = wanted;
  const { machine, facts } = await context.inspect({ whenIdle: true });
  const before = await machine.upgrader.inspectParts();
  const withControlPlane = components.includes('control-plane');
  const restartsPods = components.some(isOnMasters) || restarts.some(isControlPlanePart);
  const isBroken = before.some((status) => !status.serving && isRewritten(status, components, restarts));
  if (restartsPods && !isBroken) await requireHealthyEtcd(context);
  if (restartsPods) await requireStaticImages(context);
  await requireNoOutage(context);

  const extras = chooseExtras(wanted, facts, context);
  const documents = await documentsFor(extras, machine, context);
  const input = forHost(await kubeadmInputFor(context.host, machine, documents, context), facts);
  const limitMs = findLimit(input, restartsPods);
  const begun = await recordBegun(components, context);
  await changeOrRollBack(context, {
    change: 'configuration',
    before,
    act: async () => {
      const deadline = context.clients.clock.now() + limitMs;
      const undoAfterMs = undoDelayFor(limitMs);
      await machine.upgrader.reconfigure(input, components, undoAfterMs, context.log, extras);
      if (extras.files) await confirmFiles(machine, context);
      const checkNode = [...components, ...restarts].includes('kubelet') ? watchNode(context) : undefined;
      const { certificates = [] } = await context.assertExpectedMachine(machine);
      return {
        parts: before
          .filter(
            (status) => withControlPlane || status.serving || isRewritten(status, [...components, 'kubelet'], restarts),
          )
          .map(({ part }) => part),
        deadline,
        findFailedUnit: restarts.length > 0 ? () => machine.files.findFailedUnit(restarts) : undefined,
        also: async () =>
          (withControlPlane ? await findStaleCertificate(machine, certificates, context) : undefined) ?? checkNode?.(),
      };
    },
    onRolledBack: () => recordRolledBack(begun, context),
    next: extras.files
      ? advice`It has its old files again. Correct the new ones or the Clusterfile, and run: ${muster('apply')}`
      : advice`The cluster still stores its old configuration. Correct the Clusterfile or put the old one back, and run: ${muster('apply')}`,
  });
  await recordUpdated(components, context);
}

function chooseExtras(wanted: HostReconfiguration, facts: HostFacts, context: StepContext): HostExtras {
  const { components, files, restarts = [], encryption } = wanted;
  const { request, session, host } = context;
  const kubelet = request.kind === 'clusterfile' ? groupOf(session.desired, host).kubelet : facts.groupKubelet;
  return {
    files: files && orderFiles(facts, restarts, context),
    groupKubelet: components.includes('kubelet') ? kubelet : undefined,
    encryption,
  };
}

async function documentsFor(
  { encryption, groupKubelet }: HostExtras,
  machine: Machine,
  context: StepContext,
): Promise<KubeadmDocuments> {
  const documents = await withKubeletPatch(machine, await kubeadmDocuments(context), groupKubelet);
  return encryption ? withEncryption(documents, true) : documents;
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
