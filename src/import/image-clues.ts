import { REGISTRY_PATHS } from '../image/installed-rootfs.js';
import type { Connections } from '../session/connections.js';
import type { LazyImageStore } from '../session/images.js';
import type { FoundHost } from './match-node.js';
import type { ImageClues } from './sealos-images.js';

export function imageClues(
  found: readonly FoundHost[],
  runningVersion: string,
  { clients, targets }: Connections,
  store: LazyImageStore,
): ImageClues {
  const masters = found.filter(({ record, facts }) => record.role === 'master' && facts);
  return {
    runningVersion,
    findLocal: (reference) => store.inspectLocal(reference, masters[0]?.facts?.architecture ?? 'amd64'),
    async readRootfs(folder) {
      for (const { address } of masters.map(({ record }) => record)) {
        const { reader } = await clients.connect(targets.of(address));
        // Only the rendered text files are needed, and the programs take long to list.
        const files = await reader.list(folder, [...REGISTRY_PATHS, 'bin', 'cri', 'opt']);
        if (files.length > 0) return { address, files };
      }
      return undefined;
    },
  };
}
