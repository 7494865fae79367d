import { lstatSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve, sep } from 'node:path';
import { ClusterfileError } from '../../clusterfile/diagnostics/report.js';
import { starterClusterfile } from '../../clusterfile/edit/starter.js';
import { parseHostList } from '../../clusterfile/host-list.js';
import { type Clusterfile, parseClusterfile } from '../../clusterfile/read/read.js';
import { advice, formatText, muster } from '../../model/advice.js';
import { DEFAULT_USER, type Login } from '../../model/login.js';
import { OperatorError } from '../../model/problem.js';
import { DEFAULT_KUBERNETES } from '../../model/version.js';
import { recordedClusters } from '../../state/folder.js';
import { pluralise } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { InitOptions } from '../commands/init.js';
import type { Exit } from '../exit.js';
import { completeOptions, countMasters } from '../interact/init-questions.js';
import { cannotWrite } from '../interact/write-error.js';
import { setAdviceFlags } from '../open/advice-flags.js';
import { DEFAULT_FILE } from '../parse/shared-flags.js';
import { DEFAULT_NAME } from './clusterfile-from-flags.js';

export async function runInit(invocation: Invocation<InitOptions>): Promise<Exit> {
  const { options: given, terminal, home } = invocation;
  const path = given.output ?? DEFAULT_FILE;
  if (lstatSync(path, { throwIfNoEntry: false })) {
    const next = 'Name another file with -o, or delete it.';
    throw new OperatorError({ code: 'file-exists', message: `${path} exists already, and was not changed.`, next });
  }
  // A mistake in a flag is reported before any question, since no answer could correct it.
  compose(countMasters(given) > 0 ? given : { ...given, masters: ['master.invalid'] }, path);
  const options = await completeOptions(given, terminal, (answered) => compose(answered, path));
  if (!options) {
    terminal.warn('Nothing was written.');
    return 'interrupted';
  }

  const { text, cluster, warnings } = compose(options, path);
  await writeFile(path, text, { flag: 'wx', mode: 0o600 }).catch(cannotWrite(path, '-o'));
  await setAdviceFlags({ ...invocation, options: {} }, { name: cluster.name, file: path });
  const masters = countMasters(options);
  for (const warning of warnings) terminal.warn(warning);
  if (options.writePasswd) terminal.warn(`${path} has the password in the clear. Keep it out of version control.`);
  if ((await recordedClusters(home)).includes(cluster.name))
    terminal.warn(
      `A cluster ${cluster.name} is on record, and this file would change it. For a new one, change the name.`,
    );

  const workers = cluster.hosts.length - masters;
  const next = advice`Read it. Then check the hosts with ${muster('plan')}, and create the cluster with: ${muster('apply')}`;
  terminal.show({ cluster: cluster.name, file: resolve(path), masters, workers, next }, (result) =>
    [
      `Wrote ${terminal.prepare(path)}: cluster ${result.cluster}, with ${pluralise(masters, 'master')} and ${pluralise(workers, 'worker')}.`,
      formatText(result.next),
    ].join('\n'),
  );
  return 'done';
}

/** The file's text, checked by the reader that `apply` uses. */
function compose(options: InitOptions, path: string): Clusterfile & { readonly text: string } {
  const { masters = [], nodes = [], cluster: name = DEFAULT_NAME, network = 'flannel' } = options;
  const { kubernetes = DEFAULT_KUBERNETES } = options;
  const masterEndpoints = new Set(parseHostList(masters.join(',')));
  const both = parseHostList(nodes.join(',')).find((endpoint) => masterEndpoints.has(endpoint));
  if (both !== undefined) throw badInput(`${both} cannot be both a master and a worker.`);
  const apiVip = options.apiVip === 'none' ? undefined : options.apiVip;
  const text = starterClusterfile({ name, masters, nodes, login: loginOf(options), kubernetes, network, apiVip });
  try {
    return { text, ...parseClusterfile(text, path) };
  } catch (error) {
    if (!(error instanceof ClusterfileError)) throw error;
    // The lines that it names are in a file that does not exist.
    throw badInput(error.diagnostics.map(({ message }) => message).join('\n'));
  }
}

function badInput(message: string): OperatorError {
  return new OperatorError({ code: 'bad-input', message, next: 'Correct the flag. Nothing was written.' });
}

function loginOf({ user = DEFAULT_USER, port, pk, passwdEnv, writePasswd }: InitOptions): Login {
  const references = passwdEnv ? { password: { from: 'env', source: passwdEnv } as const } : undefined;
  return { user, port, keyPath: pk && portablePath(pk), password: writePasswd, references };
}

/** A key in the home folder is written with `~`, so that the file works for a teammate too. */
function portablePath(path: string): string {
  if (path.startsWith('~/')) return path;
  const absolute = resolve(path);
  return absolute.startsWith(homedir() + sep) ? `~${absolute.slice(homedir().length)}` : absolute;
}
