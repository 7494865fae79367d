import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writableTarget, writeClusterfileText } from '../../clusterfile/file.js';
import { readClusterfileText } from '../../clusterfile/read/read.js';
import { SecretResolver } from '../../clusterfile/secrets.js';
import type { CommandContext } from '../../commands/context.js';
import { problemOf } from '../../model/problem.js';
import { withChange } from '../../model/record.js';
import type { ConnectionOptions } from '../../session/connections.js';
import { openSession, type OpenSessionOptions } from '../../session/session.js';
import type { ClusterFolder } from '../../state/folder.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { terminalOperator } from '../interact/terminal-operator.js';
import {
  type ChangeOptions,
  DEFAULT_CONNECT_TIMEOUT_MS,
  DEFAULT_PARALLEL,
  type SshOptions,
} from '../parse/shared-flags.js';
import { clusterFromRecord, type ClusterRef, noCluster } from './find-cluster.js';

/** What a command gets once its cluster is open. */
export interface OpenCluster extends CommandContext {
  readonly folder: ClusterFolder;
}

export interface OpenOptions extends Pick<OpenSessionOptions, 'syncsMeanwhile'> {
  /** The default is the cluster on record that the flags name. */
  readonly target?: ClusterRef;
  /** The ID of the saved plan that is to run. */
  readonly savedPlan?: string;
}

type Work = (context: OpenCluster) => Promise<Exit>;

/** Opens the cluster for `work`, and closes it afterwards. While it is locked, waits as long as `--lock-timeout` allows. */
export async function withOpenCluster(
  invocation: Invocation<ChangeOptions>,
  openOptions: OpenOptions & { readonly mayChange: boolean },
  work: Work,
): Promise<Exit> {
  const target = openOptions.target ?? (await clusterFromRecord(invocation));
  const deadline = Date.now() + (invocation.options.lockTimeout ?? 0);
  for (let hasWarned = false; ; hasWarned = true) {
    try {
      return await openOnce(invocation, { ...openOptions, target }, work);
    } catch (error) {
      const { code, message } = problemOf(error);
      if (code !== 'locked' || Date.now() >= deadline) throw error;
      if (!hasWarned) invocation.terminal.warn(`Waiting. ${message}`);
      await sleep(500 + Math.random() * 1000);
    }
  }
}

async function openOnce(
  invocation: Invocation<ChangeOptions>,
  {
    target,
    savedPlan,
    syncsMeanwhile,
    mayChange,
  }: OpenOptions & { readonly target: ClusterRef; readonly mayChange: boolean },
  work: Work,
): Promise<Exit> {
  const { folder } = target;
  const { options, terminal, header } = invocation;
  const lock = mayChange ? await folder.lock(header) : undefined;
  try {
    const loaded = await target.load();
    // The record's copy of a file already holds its secrets. Only the file itself may name a command that prints one.
    const secrets =
      loaded.file === undefined ? undefined : new SecretResolver({ env: process.env, cwd: dirname(loaded.file) });
    const desired = (await secrets?.fill(loaded.desired)) ?? loaded.desired;
    const session = await openSession(
      folder,
      { ...loaded, desired },
      {
        connection: connectionOptions(options),
        writer: lock && { ...header, plan: savedPlan, onStep: (step) => lock.setStep(step) },
        trust: options.trustState,
        syncsMeanwhile,
        registries: { plainHttp: options.plainHttp, caFile: options.registryCa, refresh: options.pull },
        note: (text) => terminal.warn(text),
      },
    );
    try {
      const record = withChange(session.store.record, {});
      if (target.mustExist && record.serial === 0)
        throw noCluster(`No cluster ${folder.name} is on record, here or on its masters.`);
      const cluster = {
        ...loaded,
        record,
        desired,
        warnings: [...loaded.warnings, ...(secrets?.warnings ?? [])],
      };
      return await work({
        cluster,
        folder,
        session,
        mayChange,
        flags: options,
        author: { who: header.who, folder: await folder.id() },
        operator: terminalOperator(invocation, folder, record, mayChange),
        files: { read: readClusterfileText, write: writeClusterfileText, requireWritable: writableTarget },
        fillSecrets: async (edited) => (await secrets?.fill(edited)) ?? edited,
      });
    } finally {
      await session.close();
    }
  } finally {
    await lock?.release();
  }
}

export function connectionOptions(options: SshOptions): ConnectionOptions {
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
