import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { gatherSupportFiles } from '../../commands/support.js';
import { fileInMemory } from '../../image/file-tree.js';
import { tarOf } from '../../image/tar-stream.js';
import { pluralise } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { cannotWrite } from '../interact/write-error.js';
import type { OpenCluster } from '../open/open-cluster.js';
import { ownVersion } from '../own-version.js';

const RUNS = 20;

export async function saveSupport(
  context: OpenCluster,
  { options, terminal }: Invocation<{ output: string }>,
): Promise<Exit> {
  const { output: path } = options;
  const files = await gatherSupportFiles(context, await context.folder.readRuns(RUNS));
  files.set('versions.txt', `muster ${ownVersion()}\nnode ${process.version} on ${process.platform}/${process.arch}\n`);
  const tar = tarOf([...files].map(([name, text]) => fileInMemory(`muster-support/${name}`, text, 0o600)));
  await writeFileAtomic(path, await buffer(tar.open().pipe(createGzip())), { mode: 0o600 }).catch(
    cannotWrite(path, '-o'),
  );

  const unread = [...files.keys()].filter((name) => name.endsWith('/error.txt')).length;
  terminal.show({ path, files: [...files.keys()] }, () =>
    [
      `Saved ${path}, a gzipped tar of ${pluralise(files.size, 'file')}.${unread > 0 ? ` ${pluralise(unread, 'host')} could not be read.` : ''}`,
      "Passwords, keys and tokens that muster knows or recognises are left out. It has your hosts' names and addresses.",
    ].join('\n'),
  );
  return 'done';
}
