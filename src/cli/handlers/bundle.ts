import { access, constants, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createBundle } from '../../bundle/create.js';
import { readClusterfile } from '../../clusterfile/read/read.js';
import { OperatorError } from '../../model/problem.js';
import { isArchitecture } from '../../model/release.js';
import { ClusterFolder } from '../../state/folder.js';
import { pluralise } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { cannotWrite } from '../interact/write-error.js';
import { clusterfileInputs } from '../open/find-cluster.js';
import type { OptionsOf } from '../parse/flag.js';
import { DEFAULT_FILE, type FileOptions, type registryFlags } from '../parse/shared-flags.js';

type Options = FileOptions &
  OptionsOf<typeof registryFlags> & { output: string; arch?: readonly string[]; image?: readonly string[] };

export async function runBundle({ options, terminal, home }: Invocation<Options>): Promise<Exit> {
  const { output, arch = ['amd64'], image: images = [], plainHttp, registryCa: caFile, pull: refresh } = options;
  const unknown = arch.find((name) => !isArchitecture(name));
  if (unknown !== undefined) {
    const message = `--arch ${unknown} is not an architecture that muster installs on.`;
    throw new OperatorError({ code: 'bad-input', message, next: 'Give amd64, arm64 or both.' });
  }
  const { cluster, warnings } = await readClusterfile(options.file ?? DEFAULT_FILE, clusterfileInputs(options));
  for (const warning of warnings) terminal.warn(warning);
  // Found now, and not after the downloads.
  await access(dirname(output), constants.W_OK).catch(cannotWrite(output, '-o'));

  const saved = await createBundle(cluster, output, {
    architectures: [...new Set(arch.filter(isArchitecture))],
    images,
    cacheFolder: new ClusterFolder(home, cluster.name).downloadCache,
    registries: { plainHttp, caFile, refresh },
    tell: (text) => (terminal.json ? undefined : terminal.say(`Adding ${text}`)),
  }).catch((error: unknown) =>
    error instanceof OperatorError ? Promise.reject(error) : cannotWrite(output, '-o')(error),
  );

  const { size: bytes } = await stat(output);
  const counts = `${pluralise(Object.keys(saved.files).length, 'file')} and ${pluralise(saved.images.length, 'image')}`;
  terminal.show({ ...saved, bytes }, () =>
    [
      `Saved and verified ${output}: ${counts}, ${Math.ceil(bytes / 1e6)} MB.`,
      `Its SHA-256 sum is ${saved.sha256}.`,
      'To install from it, name it as install.bundle in Settings.',
    ].join('\n'),
  );
  return 'done';
}
