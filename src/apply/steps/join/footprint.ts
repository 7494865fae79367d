import type { Machine } from '../../../host/machine.js';
import type { HostFootprint, UsedFolder } from '../../../model/wipe.js';
import { learnFolders, listUsedFolders, summarisePreexisting } from '../../../plan/safety/wipe-scope.js';

/**
 * Reads what is on a host before it joins, so that a wipe can spare it. `folders` are those that the host will use,
 * according to its kubelet's unit and to kubeadm's configuration.
 */
export async function readFootprint(
  machine: Machine,
  folders: readonly UsedFolder[],
  etcdDataDir: string | undefined,
): Promise<HostFootprint> {
  const used = learnFolders({ etcdDataDir }, folders);
  return { ...used, ...summarisePreexisting(await machine.takeInventory(listUsedFolders(used))) };
}
