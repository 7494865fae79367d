import type { HostRolloutFacts, PartStatus, RolloutFacts } from '../model/rollout.js';
import { SshError } from '../model/shell.js';
import type { Clients } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

/** Reads the status of each host's parts, and which of the paths that they need are missing. It needs no API. */
export async function observeRollout(
  clients: Clients,
  targets: SshTargets,
  addresses: readonly string[],
  pathsFor: (parts: readonly PartStatus[]) => readonly string[],
): Promise<RolloutFacts> {
  const observeHost = async (address: string): Promise<[string, HostRolloutFacts][]> => {
    try {
      const { upgrader } = await clients.connect(targets.of(address));
      const parts = await upgrader.inspectParts();
      const paths = pathsFor(parts);
      return [[address, { parts, missing: paths.length > 0 ? await upgrader.findMissing(paths) : [] }]];
    } catch (error) {
      // A host that has just become unreachable is left out as unknown. Its step checks it again.
      if (error instanceof SshError) return [];
      throw error;
    }
  };
  return new Map((await Promise.all(addresses.map(observeHost))).flat());
}
