import type { DesiredHost } from '../../model/desired.js';
import { taintId } from '../../model/group.js';
import type { Labels, Taint } from '../../model/workload.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { kubeletShape } from '../kubeadm/component-shapes.js';
import { bodyOf } from '../kubeadm/merge.js';
import { dictionary, format, list, located, type Located, textOrEmpty } from '../yaml/shape.js';
import { child } from '../yaml/tree.js';

type GroupKeys = Pick<DesiredHost, 'labels' | 'taints' | 'kubelet'>;

const NAME = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const DOMAIN = /^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
const NAME_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

/** kubeadm or the kubelet sets these, and the cluster relies on them. */
const RESERVED_LABEL = /^(node-role\.kubernetes\.io\/control-plane|(beta\.)?kubernetes\.io\/(hostname|os|arch))$/;
/** Kubernetes's controllers set and lift these by themselves. */
const RESERVED_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** muster prepares, checks and wipes every host by the cluster's value of these. */
const CLUSTER_WIDE = [
  'cgroupDriver',
  'containerRuntimeEndpoint',
  'failCgroupV1',
  'failSwapOn',
  'imageServiceEndpoint',
  'podLogsDir',
  'port',
  'staticPodPath',
];

const taint = format(
  'written as KEY=VALUE:EFFECT or KEY:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute',
  parseTaint,
);

export const groupFields = {
  labels: located(dictionary(textOrEmpty)),
  taints: list(located(taint)),
  kubelet: located(kubeletShape),
};

interface GroupFields {
  readonly labels?: Located<Record<string, string>>;
  readonly taints?: readonly Located<Taint>[];
  readonly kubelet?: Located<Record<string, unknown>>;
}

/** A key that says nothing is left out, so that a host without them is stored as it always was. */
export function readGroup({ labels, taints = [], kubelet }: GroupFields, report: Diagnostics): GroupKeys {
  const read = {
    labels: labels ? readLabels(labels, report) : {},
    taints: readTaints(taints, report),
    kubelet: kubelet ? readKubelet(kubelet, report) : {},
  };
  return Object.fromEntries(Object.entries(read).filter(([, value]) => Object.keys(value).length > 0));
}

/** A label that is written without a value has the empty one, as role labels do. */
function readLabels({ value: values, tree }: Located<Record<string, string>>, report: Diagnostics): Labels {
  const labels = (tree.type === 'mapping' ? tree.entries : []).map((entry): [string, string] => {
    const { key } = entry;
    const value = Object.hasOwn(values, key) ? (values[key] ?? '') : '';
    if (!isKey(key)) report.error(entry, `A label's key must be ${NAME_RULE}. A domain and "/" may come before it.`);
    else if (RESERVED_LABEL.test(key)) report.error(entry, `Kubernetes sets the label ${key} itself. Take it out.`);
    else if (!isValue(value))
      report.error(entry.value, `The value of the label ${key} must be empty, or ${NAME_RULE}.`);
    return [key, value];
  });
  return Object.fromEntries(labels);
}

function readTaints(taints: readonly Located<Taint>[], report: Diagnostics): Taint[] {
  const seen = new Set<string>();
  for (const each of taints) {
    const id = taintId(each.value);
    if (RESERVED_TAINT.test(id)) report.error(each, `Kubernetes sets and lifts the taint ${id} itself. Take it out.`);
    if (seen.has(id)) report.error(each, `The taint ${id} is listed twice.`);
    seen.add(id);
  }
  return taints.map(({ value }) => value);
}

function readKubelet(kubelet: Located<Record<string, unknown>>, report: Diagnostics): Record<string, unknown> {
  const body = bodyOf(kubelet.value);
  const refuse = (key: string, message: string): void => {
    if (key in body) report.error(child(kubelet.tree, key) ?? kubelet, message);
  };
  for (const key of CLUSTER_WIDE)
    refuse(key, `${key} must be the same on every host. Set it in a KubeletConfiguration document.`);
  refuse('registerWithTaints', "Write these as the group's taints, which are also there from registration.");
  return body;
}

function parseTaint(text: string): Taint | undefined {
  const [, key = '', value = '', effect] =
    /^([^=:]+)(?:=([^:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(text) ?? [];
  return effect !== undefined && isKey(key) && isValue(value) ? { key, ...(value && { value }), effect } : undefined;
}

function isKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || DOMAIN.test(key.slice(0, slash)));
}

function isValue(value: string): boolean {
  return value === '' || NAME.test(value);
}
