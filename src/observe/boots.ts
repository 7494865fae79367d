import { SshError } from '../model/shell.js';
import type { Boot } from '../model/upkeep.js';
import type { Clients } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

/** A host that has just become unreachable is left out as unknown. */
export async function observeBoots(
  clients: Clients,
  targets: SshTargets,
  addresses: readonly string[],
  withRequirement: boolean,
): Promise<Map<string, Boot>> {
  const observeHost = async (address: string): Promise<[string, Boot][]> => {
    try {
      return [[address, await (await clients.connect(targets.of(address))).power.inspectBoot(withRequirement)]];
    } catch (error) {
      if (error instanceof SshError) return [];
      throw error;
    }
  };
  return new Map((await Promise.all(addresses.map(observeHost))).flat());
}
