import { OperatorError } from '../model/problem.js';
import type { Boot } from '../model/upkeep.js';
import type { Clients } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

/** A host that goes down meanwhile may drop the connection or end the command, and is left out as unknown. */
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
      if (error instanceof OperatorError) return [];
      throw error;
    }
  };
  return new Map((await Promise.all(addresses.map(observeHost))).flat());
}
