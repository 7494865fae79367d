import { filesFor, type PlacedFile } from '../../model/files.js';
import { groupOf } from '../../model/group.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { FileChange, FileWork } from '../../model/rollout.js';
import type { FileSettings } from '../../model/settings.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { followsGroup } from './group.js';
import { findSettingOf } from './named-files.js';

/** Undefined if the host has its files, and no change of them is left unconfirmed. */
export function findFileWork(entry: MatchedHost, input: PlanInput): FileWork | undefined {
  const { recorded, facts } = entry;
  if (!recorded || !facts || !followsGroup(entry, input)) return undefined;
  const work = compareFiles(filesFor(input.desired.settings, groupOf(input.desired, recorded)), facts);
  return work.files.length > 0 || facts.unconfirmedRestarts ? work : undefined;
}

export function compareFiles(wanted: readonly FileSettings[], facts: HostFacts): FileWork {
  const { files: placed = [], unconfirmedRestarts = [] } = facts;
  const differing = [
    ...wanted.flatMap((file) => {
      const change = findChange(
        file,
        placed.find(({ path }) => path === file.path),
      );
      return change ? { ...file, change } : [];
    }),
    ...placed.flatMap((file) =>
      wanted.some(({ path }) => path === file.path) ? [] : { ...file, change: 'remove' as const },
    ),
  ];
  const restarts = differing.flatMap(({ change, restart }) => (change === 'restart' ? [] : restart));
  return {
    files: differing.map(({ path, change }) => ({ path, change })),
    restarts: [...new Set([...restarts, ...unconfirmedRestarts])].sort(),
  };
}

function findChange(file: FileSettings, placed: PlacedFile | undefined): FileChange['change'] | undefined {
  if (!placed?.found) return 'add';
  const { sha256, mode, user, group } = placed.found;
  const [wantedUser = '', wantedGroup] = file.owner.split(':');
  if (sha256 !== file.sha256) return 'content';
  const hasOwner = user.includes(wantedUser) && (wantedGroup === undefined || group.includes(wantedGroup));
  if (mode !== file.mode || !hasOwner) return 'permissions';
  return placed.restart.join() === file.restart.join() ? undefined : 'restart';
}

export function describeFiles(files: readonly FileChange[], facts: HostFacts | undefined): string[] {
  return files.map(({ path, change }) => {
    switch (change) {
      case 'add':
        return `write ${path}`;
      case 'content':
        return `write ${path}, whose content differs`;
      case 'permissions':
        return `write ${path}, whose mode or owner differs`;
      case 'restart':
        return `note what ${path} restarts`;
      case 'remove':
        return hasOriginal(path, facts) ? `put back the ${path} that was there before` : `delete ${path}`;
    }
  });
}

/** A part that has lost a file runs on, and then fails at its next start, when nobody thinks of this change. */
export function checkRemovedFiles(
  entry: MatchedHost,
  { files }: FileWork,
  { desired }: PlanInput,
): Problem | undefined {
  const { name, role, recorded, facts } = entry;
  const kubelet = { ...desired.kubeadm.kubelet, ...(recorded && groupOf(desired, recorded).kubelet) };
  const documents = { cluster: role === 'master' ? desired.kubeadm.cluster : {}, kubelet, kubeProxy: {} };
  for (const { path, change } of files) {
    const key = change === 'remove' && !hasOriginal(path, facts) ? findSettingOf(path, documents) : undefined;
    if (key === undefined) continue;
    return {
      code: 'missing-file',
      message: `${path} would be deleted from ${name}, but ${key} still needs it.`,
      next: 'Keep it in files, or take that setting out too.',
    };
  }
  return undefined;
}

function hasOriginal(path: string, facts: HostFacts | undefined): boolean {
  return facts?.files?.some((file) => file.path === path && file.hasOriginal) ?? false;
}
