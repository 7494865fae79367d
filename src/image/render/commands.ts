import type { Hook, ImageInfo, Variables } from '../../model/image.js';
import type { InstalledImages } from '../../model/record.js';

const DEFAULT_VIP = '10.103.97.2';
const OPTIONAL_HOOKS: readonly Hook[] = ['init-cri', 'clean-cri'];

/** The last image to set a label wins. */
export function mergedLabels(images: readonly ImageInfo[]): Variables {
  return Object.fromEntries(images.flatMap(({ labels }) => Object.entries(labels)));
}

/** A line of bash, to run in the rootfs's `scripts/` with the env exported. Undefined if there is nothing to run. */
export function hookCommand(labels: Variables, hook: Hook): string | undefined {
  const script = labels[hook] || (OPTIONAL_HOOKS.includes(hook) ? undefined : `${hook}.sh`);
  return script && `bash ${script}`;
}

/** The lines of bash that install an image, to run in its folder. `override` is `spec.command`, and replaces CMD. */
export function imageCommands(image: ImageInfo, env: Variables, override: readonly string[] = []): string[] {
  const commands = override.length > 0 ? [...image.entrypoint, ...override] : image.commands;
  // As in Kubernetes: `$$` is a dollar, and an unknown `$(…)` is left for the shell.
  const expand = (text: string, name?: string, closer?: string): string =>
    closer ? (lookUp(env, name ?? '') ?? text) : text.replaceAll('$$', '$');
  return commands.map((command) => command.replace(/\$\$|\$\(([^)]*)(\)?)/g, expand));
}

/** The workers' balancer, if the labels name one. */
export function lvscareIn(labels: Variables, env: Variables): InstalledImages['lvscare'] {
  const image = expandedLabel(labels, 'image', env);
  return image === undefined ? undefined : { image, vip: expandedLabel(labels, 'vip', env) ?? DEFAULT_VIP };
}

/** The `vip` or `image` (lvscare) label with `$X`, `${X}` and `$(X)` filled in. Undefined if that leaves nothing. */
export function expandedLabel(labels: Variables, label: 'vip' | 'image', env: Variables): string | undefined {
  const expand = (_: string, braced?: string, bracketed?: string, bare?: string): string =>
    lookUp(env, braced ?? bracketed ?? bare ?? '') ?? '';
  return labels[label]?.replace(/\$(?:\{(\w+)\}|\((\w+)\)|(\w+))/g, expand) || undefined;
}

function lookUp(env: Variables, name: string): string | undefined {
  return Object.hasOwn(env, name) ? env[name] : undefined;
}
