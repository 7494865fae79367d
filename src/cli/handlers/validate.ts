import { checkLocalManifests } from '../../addon/manifest.js';
import { readClusterfile } from '../../clusterfile/read/read.js';
import { resolveLogin, SshConfig } from '../../ssh/config/resolve-login.js';
import { groupBy } from '../../util/group.js';
import { formatList, pluralise, roleWord } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { clusterfileInputs } from '../open/find-cluster.js';
import { DEFAULT_FILE, type FileOptions } from '../parse/shared-flags.js';

export async function runValidate({ options, terminal }: Invocation<FileOptions>): Promise<Exit> {
  const path = options.file ?? DEFAULT_FILE;
  const { cluster, warnings } = await readClusterfile(path, clusterfileInputs(options));
  await checkLocalManifests(cluster.settings.addons ?? []);
  const config = new SshConfig();
  const hosts = cluster.hosts.map(({ address, role, login }) => {
    const { port, user } = resolveLogin(config, address, login);
    return { address, port, user, role };
  });
  const sizes = [...groupBy(hosts, ({ role }) => role)].map(([role, all]) =>
    pluralise(all.length, role === 'registry' ? 'registry host' : roleWord(role)),
  );
  terminal.show({ name: cluster.name, hosts, warnings, file: path }, (result, paint) =>
    [
      ...result.warnings.map((text) => `${paint.yellow('!')} ${text}`),
      `${result.file} is valid: cluster ${result.name}, with ${formatList(sizes)}.`,
    ].join('\n'),
  );
  return 'done';
}
