import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../apply/line.js';
import { openSession, type Session } from '../apply/session.js';
import { survey, type Survey, type SurveyOptions } from '../apply/survey.js';
import { SecretResolver } from '../clusterfile/secrets.js';
import type { DesiredCluster } from '../model/desired.js';
import { problemOf } from '../model/problem.js';
import { withChange } from '../model/record.js';
import type { Request } from '../model/request.js';
import type { ClusterFolder } from '../state/folder.js';
import type { Exit } from './exit.js';
import { addressesOf } from './hosts.js';
import type { Invocation } from './invocation.js';
import { DEFAULT_CONNECT_TIMEOUT_MS, DEFAULT_PARALLEL, type Options } from './options.js';
import { Questions } from './questions.js';
import { noCluster, type Known, type Subject } from './subject.js';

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
  readonly savedPlan?: string;
}

type Work = (workspace: Workspace) => Promise<Exit>;

export async function withWorkspace(
  invocation: Invocation,
  subject: Subject,
  opening: Opening,
  work: Work,
): Promise<Exit> {
  const deadline = Date.now() + (invocation.options.lockTimeout ?? 0);
  for (let hasSaid = false; ; hasSaid = true) {
    try {
      return await attempt(invocation, subject, opening, work);
    } catch (error) {
      const { code, message } = problemOf(error);
      if (code !== 'locked' || Date.now() >= deadline) throw error;
      if (!hasSaid) invocation.terminal.warn(`Waiting. ${message}`);
      await sleep(500 + Math.random() * 1000);
    }
  }
}

async function attempt(invocation: Invocation, subject: Subject, opening: Opening, work: Work): Promise<Exit> {
  const { folder } = subject;
  const { options, terminal, header } = invocation;
  const mayChange = opening.intent === 'change' && !options.dryRun;
  const lock = mayChange ? await folder.lock(header) : undefined;
  try {
    const loaded = await subject.load();
    // What the record remembers of a file has its secrets in it already. Only the file itself may name a command.
    const secrets =
      loaded.file === undefined ? undefined : new SecretResolver({ env: process.env, cwd: dirname(loaded.file) });
    const listed = (await secrets?.fill(loaded.desired)) ?? loaded.desired;
    const session = await openSession(
      folder,
      { ...loaded, desired: listed },
      {
        connection: connectionOf(options),
        writer: lock && { ...header, plan: opening.savedPlan, onStep: (step) => lock.setStep(step) },
        trust: options.trustState,
        registries: { plainHttp: options.plainHttp, caFile: options.registryCa, refresh: options.pull },
        note: (text) => terminal.warn(text),
      },
    );
    try {
      const record = withChange(session.store.record, {});
      if (subject.mustExist && record.serial === 0)
        throw noCluster(`No cluster ${folder.name} is on record, here or on its masters.`);
      const known = {
        ...loaded,
        record,
        desired: listed,
        warnings: [...loaded.warnings, ...(secrets?.warnings ?? [])],
      };
      const wanted = await opening.desire?.(known);
      const desired = withDrainFlags(wanted ? ((await secrets?.fill(wanted)) ?? wanted) : listed, options);
      session.targets.list(desired);
      return await work({ ...invocation, known, folder, session: { ...session, desired }, mayChange });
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
  const questions = terminal.canPrompt && !options.yes ? new Questions(terminal, known.record) : undefined;
  return survey(
    session,
    { ...request, accepted, ignoreBudgets: options.ignoreBudgets, file: known.file },
    {
      settles: mayChange,
      acceptsKey: mayChange ? questions?.acceptsKey : undefined,
      asksLogin: questions?.asksLogin,
      ...more,
    },
  );
}

export function connectionOf(options: Options): Connection {
  const { user, port, passwd: password, pk, pkPasswd: keyPassphrase } = options;
  const given = Object.entries({ user, port, password, keyPath: pk && resolve(pk), keyPassphrase });
  return {
    transport: options.ssh ?? 'builtin',
    strictHostKeys: options.strictHostKeys ?? false,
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
