import type { DesiredCluster, Document } from '../../model/desired.js';
import { secretLines } from '../../model/files.js';
import { type Component, isOnMasters, type SettingChange, type SharedDocuments } from '../../model/rollout.js';
import { hideValues } from '../../util/hide-values.js';
import { isFileFlag } from './named-files.js';

const DOCUMENTS: Readonly<Record<Component, keyof SharedDocuments>> = {
  etcd: 'cluster',
  'control-plane': 'cluster',
  kubelet: 'kubelet',
  'kube-proxy': 'kubeProxy',
};

export const COMPONENTS = Object.keys(DOCUMENTS) as Component[];

const ETCD_ARGUMENT = /^etcd\.local\.extra(Args|Envs)(\.|$)/;
const HIDDEN = '(hidden)';

export function sharedDocuments({ userKubeadm: { cluster, kubelet, kubeProxy } }: DesiredCluster): SharedDocuments {
  return { cluster, kubelet, kubeProxy };
}

export function changedComponents(before: SharedDocuments, after: SharedDocuments): Component[] {
  return COMPONENTS.filter((component) => listChanges(before, after, [component]).length > 0);
}

/** Each key that differs, down to single flags. No secret is in the result. */
export function listChanges(
  before: SharedDocuments,
  after: SharedDocuments,
  components: readonly Component[] = COMPONENTS,
): SettingChange[] {
  return components.flatMap((component) => {
    const [old, fresh] = [flatten(before[DOCUMENTS[component]]), flatten(after[DOCUMENTS[component]])];
    return [...new Set([...old.keys(), ...fresh.keys()])]
      .filter((key) => key !== 'kubernetesVersion' && old.get(key) !== fresh.get(key))
      .filter((key) => !isOnMasters(component) || ETCD_ARGUMENT.test(key) === (component === 'etcd'))
      .sort()
      .map((key) => ({ component, key, from: mask(key, old.get(key)), to: mask(key, fresh.get(key)) }));
  });
}

export function describeChange({ component, key, from = '(not set)', to = '(not set)' }: SettingChange): string {
  return `${isOnMasters(component) ? '' : `${component} `}${key}: ${from} → ${to}`;
}

export function isSameDocument(a: Document, b: Document): boolean {
  const [first, second] = [flatten(a), flatten(b)];
  return first.size === second.size && [...first].every(([key, value]) => second.get(key) === value);
}

/** The symptom, with a program's own error under it. */
export function quoteLog(symptom: string, error: string, { userKubeadm, settings }: DesiredCluster): string {
  const sentence = symptom.replace(/\.$/, '');
  const text = error === '' ? `${sentence}.` : `${sentence}. Its log says:\n${error.replace(/^/gm, '  ')}`;
  return hideValues(hideSecrets(text, userKubeadm), secretLines(settings));
}

/** For a program's error, which often repeats the value that it did not like. */
export function hideSecrets(text: string, documents: SharedDocuments): string {
  const secrets = [...flatten({ ...documents })].filter(([key, value]) => isSecret(key) && value.length > 3);
  return secrets.reduce((rest, [, value]) => rest.replaceAll(value, HIDDEN), hidePasswords(text));
}

/** From each key's path to its value. An entry of a list of flags, variables or volumes goes by its name. */
function flatten(document: Document): Map<string, string> {
  const values = new Map<string, string>();
  const visit = (key: string, value: unknown): void => {
    if (value === undefined) return;
    if (Array.isArray(value) && value.length > 0 && value.every(hasName)) {
      for (const { name, ...rest } of value) visit(`${key}.${name}`, 'value' in rest ? rest.value : rest);
    } else if (isMapping(value) && Object.keys(value).length > 0) {
      for (const [name, each] of Object.entries(value)) visit(`${key}.${name}`, each);
    } else {
      const text = typeof value === 'string' && /^\P{Cc}+$/u.test(value) ? value : toJson(value);
      // A flag may be given more than once.
      values.set(key, values.has(key) ? `${values.get(key)}, ${text}` : text);
    }
  };
  for (const [key, value] of Object.entries(document)) visit(key, value);
  return values;
}

/** The order of keys means nothing. */
function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) =>
    isMapping(each) ? Object.fromEntries(Object.entries(each).sort()) : each,
  );
}

function mask(key: string, value: string | undefined): string | undefined {
  return value && (isSecret(key) ? HIDDEN : hidePasswords(value));
}

/** Any variable or header may hold one. A flag that names a file holds only a path. */
function isSecret(key: string): boolean {
  const name = key.slice(key.lastIndexOf('.') + 1);
  if (/\.extraEnvs\.|staticPodURLHeader\./.test(key)) return true;
  return /secret|passw|credential|(token|key)$/i.test(name) && !isFileFlag(name);
}

function hidePasswords(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s]+(?=@)|(?<=[?&][\w-]*(?:token|key|secret|password|sig)=)[^&\s]+/gi, HIDDEN);
}

function isMapping(value: unknown): value is Document {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function hasName(value: unknown): value is Document & { name: string } {
  return isMapping(value) && typeof value.name === 'string';
}
