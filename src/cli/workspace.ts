import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { openSession, type Connection, type Session } from '../apply/session.js';
import { survey, type Survey, type SurveyOptions } from '../apply/survey.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Request } from '../model/request.js';
import type { ClusterFolder } from '../state/folder.js';
import { confirm } from '../ui/prompt.js';
import type { Exit } from './exit.js';
import { addressesOf } from './hosts.js';
import type { Invocation } from './invocation.js';
import { DEFAULT_CONNECT_TIMEOUT_MS, DEFAULT_PARALLEL, type Options } from './options.js';
import type { Known, Subject } from './subject.js';

/** A command with its cluster open. */
export interface Workspace extends Invocation {
  readonly known: Known;
  readonly folder: ClusterFolder;
  readonly session: Session;
  readonly mayChange: boolean;
}

export interface Opening {
  /** `--dry-run` turns a change into a look. A look takes no lock, so it works while a change is running. */
  readonly intent: 'look' | 'change';
  /** The hosts that the command wants, where they are not those of the Clusterfile. */
  readonly desire?: (known: Known) => DesiredCluster | Promise<DesiredCluster>;
}

export async function withWorkspace(
  invocation: Invocation,
  subject: Subject,
  { intent, desire }: Opening,
  work: (workspace: Workspace) => Promise<Exit>,
): Promise<Exit> {
  const { folder } = subject;
  const { options } = invocation;
  const mayChange = intent === 'change' && !options.dryRun;
  const lock = mayChange ? await folder.lock(invocation.header) : undefined;
  try {
    const known = await subject.load();
    const desired = withDrainFlags((await desire?.(known)) ?? known.desired, options);
    const session = await openSession(
      folder,
      { ...known, desired },
      connectionOf(options),
      mayChange ? 'write' : 'read',
    );
    try {
      return await work({ ...invocation, known, folder, session, mayChange });
    } finally {
      await session.close();
    }
  } finally {
    await lock?.release();
  }
}

/** Looks at the cluster, with the flags that every command shares added to its own request. */
export function look(workspace: Workspace, request: Request, more: SurveyOptions = {}): Promise<Survey> {
  const { options, known, terminal, session, mayChange } = workspace;
  const accepted = addressesOf(options.acceptNewHostKey ?? [], { ...known, desired: session.desired });
  // --yes is no word on a host key, and somebody who gave it expects no question.
  const mayAsk = mayChange && terminal.canPrompt && !options.yes;
  return survey(
    session,
    { ...request, accepted, ignoreBudgets: options.ignoreBudgets, file: known.file },
    {
      settles: mayChange,
      acceptsKey: mayAsk ? (address, key) => askAboutKey(workspace, address, key) : undefined,
      ...more,
    },
  );
}

export function connectionOf(options: Options): Connection {
  const { user, port, passwd: password, pk, pkPasswd: keyPassphrase } = options;
  const given = Object.entries({ user, port, password, keyPath: pk && resolve(pk), keyPassphrase });
  return {
    connectTimeoutMs: options.connectTimeout ?? DEFAULT_CONNECT_TIMEOUT_MS,
    parallel: options.parallel ?? DEFAULT_PARALLEL,
    login: Object.fromEntries(given.filter(([, value]) => value !== undefined && value !== '')),
  };
}

function withDrainFlags(desired: DesiredCluster, options: Options): DesiredCluster {
  const { timeoutMs, waitForReplacements, deleteLocalData } = desired.settings.drain;
  const drain = {
    timeoutMs: options.drainTimeout ?? timeoutMs,
    waitForReplacements: waitForReplacements && options.waitForReplacements !== false,
    deleteLocalData: options.deleteLocalData ?? deleteLocalData,
  };
  return { ...desired, settings: { ...desired.settings, drain } };
}

function askAboutKey({ terminal, known }: Workspace, address: string, key: string): Promise<boolean> {
  const [type, blob = ''] = key.split(' ');
  const fingerprint = createHash('sha256').update(Buffer.from(blob, 'base64')).digest('base64').replace(/=+$/, '');
  const name = known.record.hosts.get(address)?.name;
  return confirm(
    terminal,
    `${name ? `${name} at ` : ''}${address} shows a new host key, ${type} SHA256:${fingerprint}, and has been sent no password.\n` +
      'By accepting the key you attest that the machine was reinstalled and that its old disk is gone, so that it needs no fence.\n' +
      'Accept it?',
  );
}
