import type { Machine } from '../../../host/machine.js';
import type { HostFootprint, UsedFolder } from '../../../model/wipe.js';
import { learnFolders, listUsedFolders, summarisePreexisting } from '../../../plan/safety/wipe-scope.js';

/**
 * What the record needs of a host that is about to join, read before anything on it changes. `folders` are those that
 * it is going to use: what its own kubelet's unit names, and what kubeadm is going to be given.
 */
export async function takeFootprint(
  machine: Machine,
  folders: readonly UsedFolder[],
  etcdDataDir: string | undefined,
): Promise<HostFootprint> {
  const used = learnFolders({ etcdDataDir }, folders);
  return { ...used, ...summarisePreexisting(await machine.takeInventory(listUsedFolders(used))) };
}
