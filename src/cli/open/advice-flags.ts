import { resolve } from 'node:path';
import { recordedClusters } from '../../state/folder.js';
import type { Invocation } from '../command.js';
import { DEFAULT_FILE, type FileOptions, type SshOptions } from '../parse/shared-flags.js';

interface AdviceTarget {
  readonly name: string;
  /** The Clusterfile that this command uses. */
  readonly file: string;
  /** The Clusterfile last applied, which a command with no `-f` uses. */
  readonly recordedFile?: string;
}

/** Gives every advised command the flags with which it can be pasted into the shell that ran this one. */
export async function setAdviceFlags(
  { options, terminal, home }: Invocation<FileOptions & SshOptions>,
  { name, file, recordedFile }: AdviceTarget,
): Promise<void> {
  const isOnlyCluster = (await recordedClusters(home)).every((other) => other === name);
  const inputs = [
    ...(options.values ?? []).flatMap((path) => ['--values', path]),
    ...(options.configFile ?? []).flatMap((path) => ['--config-file', path]),
    // These may hold secrets, so the operator has to type them again.
    ...(options.set ? ['--set', 'KEY=VALUE'] : []),
    ...(options.env ? ['--env', 'NAME=VALUE'] : []),
  ];
  const fromFile = [...(resolve(file) === resolve(DEFAULT_FILE) ? [] : ['-f', file]), ...inputs];
  // A command that starts from the record takes no template inputs, so it could not read a file that needs them.
  const namesFile = options.file !== undefined && resolve(file) !== recordedFile && inputs.length === 0;
  const fromRecord = [...(isOnlyCluster ? [] : ['-c', name]), ...(namesFile ? ['-f', file] : [])];
  const client = options.ssh === 'system' ? ['--ssh', 'system'] : [];

  terminal.adviceFlags = (command) => {
    if (command === 'validate') return fromFile;
    if (command === 'import') return client;
    return [...(command === 'plan' || command === 'apply' ? fromFile : fromRecord), ...client];
  };
}
