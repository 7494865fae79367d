import { parse } from 'yaml';
import { KUBELET_INTEGERS } from '../../../clusterfile/kubeadm/component-shapes.js';
import type { Document } from '../../../model/desired.js';
import type { StepOf } from '../../../model/step.js';
import { formatList } from '../../../util/words.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import { API_MS, type StepContext } from '../../step-context.js';
import { recordPending, recordStored } from './pending-documents.js';

/** The last step of a rollout. From here on, joins and upgrades use the new configuration. */
export async function uploadConfig({ components }: StepOf<'upload-config'>, context: StepContext): Promise<void> {
  const { kube } = context.clients;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const documents = await kubeadmDocuments(context);
  const input = await kubeadmInputFor(context.host, machine, documents, context);
  await recordPending(context);
  await machine.upgrader.uploadConfig(input, context.log);
  if (components.includes('kube-proxy') && (await kube.configuration('kube-proxy', 'config.conf')) !== undefined)
    await machine.upgrader.uploadProxyConfig(input, context.log);

  const read = async (name: string, key: string): Promise<Document> =>
    parse((await kube.configuration(name, key)) ?? '{}') as Document;
  await context.awaitResult(API_MS, async () => {
    const cluster = await read('kubeadm-config', 'ClusterConfiguration');
    const lacking = findLacking('kubeadm-config', listFlags(documents.cluster), listFlags(cluster));
    if (lacking || !components.includes('kubelet')) return lacking;
    const kubelet = await read('kubelet-config', 'kubelet');
    return findLacking('kubelet-config', listIntegers(documents.kubelet), listIntegers(kubelet));
  });
  await recordStored(context);
}

function findLacking(name: string, wanted: readonly string[], stored: readonly string[]): string | undefined {
  const keys = wanted.filter((each) => !stored.includes(each)).map((each) => each.replace(/=.*/s, ''));
  return keys.length === 0 ? undefined : `${name} lacks ${formatList(keys)}`;
}

/** kubeadm stores these as they are, but leaves out a zero. */
function listIntegers(kubelet: Document): string[] {
  return KUBELET_INTEGERS.split(/\s+/).flatMap((key) => (kubelet[key] ? `${key}=${Number(kubelet[key])}` : []));
}

/** Only flags are compared, because kubeadm reformats other values. Before 1.31 it stores flags as a mapping. */
function listFlags(cluster: Document): string[] {
  return ['apiServer', 'controllerManager', 'scheduler'].flatMap((section) => {
    type Args = { name: string; value: string }[] | Record<string, string>;
    const { extraArgs = [] } = (cluster[section] ?? {}) as { extraArgs?: Args };
    const last = Array.isArray(extraArgs)
      ? Object.fromEntries(extraArgs.map(({ name, value }) => [name, value]))
      : extraArgs;
    return Object.entries(last).map(([name, value]) => `${section}.extraArgs.${name}=${value}`);
  });
}
