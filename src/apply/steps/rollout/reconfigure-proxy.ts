import { findLastError } from '../../../host/last-error.js';
import { advice, muster } from '../../../model/advice.js';
import type { Document } from '../../../model/desired.js';
import { OperatorError } from '../../../model/problem.js';
import type { Pod } from '../../../model/workload.js';
import { quoteLog } from '../../../plan/rollout/config-diff.js';
import { requireImages } from '../../images/require-images.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import type { StepContext } from '../../step-context.js';
import { SETTLE_MS } from './health-gate.js';
import { recordBegun, recordProxyRolledBack, recordRolledBack, recordUpdated } from './pending-documents.js';

const STARTS_MS = 80_000;

/** kube-proxy reads its ConfigMap only when it starts, so the other hosts' pods keep their old configuration. */
export async function reconfigureProxy(context: StepContext): Promise<void> {
  const { desired } = context.session;
  await requireImages(context, async () => (await findPod(context))?.images ?? []);
  const begun = await recordBegun(['kube-proxy'], context);
  const { documents, pendingDocuments } = context.record;
  // A cluster that runs no kube-proxy is not given one.
  if ((await context.clients.kube.configuration('kube-proxy', 'config.conf')) === undefined)
    return recordUpdated(['kube-proxy'], context);

  if (pendingDocuments) await upload(desired.userKubeadm.kubeProxy, context);
  const symptom = await replacePod(context, SETTLE_MS);
  if (symptom === undefined) return recordUpdated(['kube-proxy'], context);

  const { name } = context.host;
  const pod = await findPod(context);
  const log = pod ? await context.clients.kube.podLog(pod).catch(() => '') : '';
  const cause = `The change failed on ${name}: ${quoteLog(symptom, findLastError(log), context.session.desired)}`;
  const next = advice`Correct the Clusterfile or put the old one back, and run: ${muster('apply')}`;
  if (!pendingDocuments || !documents) throw new OperatorError({ code: 'unconfirmed', message: cause, next });

  context.progress(`rolling back: ${symptom}`);
  await recordProxyRolledBack(context);
  await upload(documents.kubeProxy, context);
  const left = await replacePod(context, 0);
  await recordRolledBack(begun, context);
  const outcome = left === undefined ? 'and it runs again' : `but ${left}`;
  const message = `${cause}\nkube-proxy's ConfigMap and its pod on ${name} were rolled back, ${outcome}. The rollout stops here.`;
  throw new OperatorError({ code: 'rolled-back', message, next });
}

async function upload(kubeProxy: Document, context: StepContext): Promise<void> {
  const { clients, session, record } = context;
  const { desired } = session;
  const { address } = (await clients.kube.access()).master;
  const master = await context.connect(address);
  const documents = await kubeadmDocuments(context, {
    ...desired,
    kubeadm: { ...desired.kubeadm, kubeProxy },
    userKubeadm: { ...desired.userKubeadm, kubeProxy },
  });
  const input = await kubeadmInputFor(record.hosts.get(address) ?? context.host, master, documents, context);
  await master.upgrader.uploadProxyConfig(input, context.log);
}

/** Returns what is wrong with the new pod. It has no readiness probe, so it shows as ready between two crashes. */
async function replacePod(context: StepContext, settleMs: number): Promise<string | undefined> {
  const { clock, kube } = context.clients;
  const old = await findPod(context);
  if (!old) return undefined;
  await kube.pods.delete(old, 'gracefully');

  let readySince: number | undefined;
  let crash: string | undefined;
  const pending = await context.poll(STARTS_MS + settleMs, async () => {
    const found = await findPod(context);
    const pod = found?.uid === old.uid ? undefined : found;
    readySince = pod?.ready ? (readySince ?? clock.now()) : undefined;
    if (pod?.waiting === 'CrashLoopBackOff') crash = 'kube-proxy keeps exiting';
    if (crash) return undefined;
    if (readySince === undefined) return 'kube-proxy is not running';
    return clock.now() - readySince >= settleMs ? undefined : 'kube-proxy has only just started';
  });
  return crash ?? pending;
}

async function findPod({ clients, host }: StepContext): Promise<Pod | undefined> {
  return (await clients.kube.pods.list(host.name)).findLast(
    ({ namespace, labels }) => namespace === 'kube-system' && labels['k8s-app'] === 'kube-proxy',
  );
}
