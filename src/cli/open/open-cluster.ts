import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writableTarget, writeClusterfileText } from '../../clusterfile/file.js';
import { readClusterfileText } from '../../clusterfile/read/read.js';
import { SecretResolver } from '../../clusterfile/secrets.js';
import type { CommandContext, CommandResult } from '../../commands/context.js';
import { problemOf } from '../../model/problem.js';
import { withChange } from '../../model/record.js';
import type { ConnectionOptions } from '../../session/connections.js';
import { openSession } from '../../session/session.js';
import type { ClusterFolder } from '../../state/folder.js';
import { type Exit, exitOfDryRun } from '../exit.js';
import { terminalOperator } from '../interact/terminal-operator.js';
import type { Invocation } from '../invocation.js';
import { DEFAULT_CONNECT_TIMEOUT_MS, DEFAULT_PARALLEL, type Options } from '../parse/options.js';
import { clusterFromRecord, type ClusterRef, noCluster } from './find-cluster.js';

/** A command with its cluster open. */
export interface OpenCluster extends Invocation, CommandContext {
  readonly folder: ClusterFolder;
}

export interface OpenOptions {
  /** `--dry-run` turns a change into a look. A look takes no lock, so it works while a change is running. */
  readonly intent: 'look' | 'change';
  readonly savedPlan?: string;
}

type Work = (context: OpenCluster) => Promise<Exit>;

export async function withOpenCluster(
  invocation: Invocation,
  subject: ClusterRef,
  opening: OpenOptions,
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

async function attempt(invocation: Invocation, subject: ClusterRef, opening: OpenOptions, work: Work): Promise<Exit> {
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
      const cluster = {
        ...loaded,
        record,
        desired: listed,
        warnings: [...loaded.warnings, ...(secrets?.warnings ?? [])],
      };
      return await work({
        ...invocation,
        cluster,
        folder,
        session,
        mayChange,
        flags: options,
        author: { who: header.who, folder: await folder.id() },
        operator: terminalOperator(invocation, folder, record, mayChange),
        files: { read: readClusterfileText, write: writeClusterfileText, requireWritable: writableTarget },
        fillSecrets: async (desired) => (await secrets?.fill(desired)) ?? desired,
      });
    } finally {
      await session.close();
    }
  } finally {
    await lock?.release();
  }
}

/** Runs a command that changes a cluster, by default the one on record. */
export async function changeCluster(
  invocation: Invocation,
  command: (context: OpenCluster) => Promise<CommandResult>,
  { subject, savedPlan }: { readonly subject?: ClusterRef; readonly savedPlan?: string } = {},
): Promise<Exit> {
  return withOpenCluster(
    invocation,
    subject ?? (await clusterFromRecord(invocation)),
    { intent: 'change', savedPlan },
    async (context) => {
      const { plan, outcome } = await command(context);
      return outcome ?? exitOfDryRun(plan, invocation.options.detailedExitcode);
    },
  );
}

export function connectionOf(options: Options): ConnectionOptions {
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
