import type { HostRecord, NodeRole } from './record.js';
import type { HookPoint, HookSettings, Settings } from './settings.js';

export const DEFAULT_HOOK_TIMEOUT_MS = 600_000;

/** `hook` is its place in `hooks`, from 1. The script stays out of the plan, since it may hold a secret. */
export interface HookAction {
  readonly kind: 'hook';
  readonly on: HookPoint;
  readonly hook: number;
  readonly role: NodeRole;
}

/** In the order of the Clusterfile. */
export function hooksFor(
  { hooks = [] }: Settings,
  on: HookPoint,
  role: NodeRole,
): (HookSettings & { number: number })[] {
  return hooks
    .map((hook, index) => ({ ...hook, number: index + 1 }))
    .filter((hook) => hook.on === on && hook.roles.includes(role));
}

/** It is recorded together with the join, so that a run which is killed then leaves the hooks to the next. */
export function hooksDueAfterJoin(settings: Settings, role: NodeRole): Pick<HostRecord, 'hooksDue'> {
  return { hooksDue: hooksFor(settings, 'after-join', role).length > 0 || undefined };
}
