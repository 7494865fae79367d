import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onExit } from 'signal-exit';
import type { SshError } from '../../model/shell.js';
import { formatDuration } from '../../util/duration.js';
import type { Route } from '../config/route.js';
import type { Surroundings } from '../connection.js';
import { within } from '../deadline.js';
import { errorTail, hostAndPort, sshError } from '../failures.js';
import { awaitRelayed, relayRefusal } from '../login/jump-dial.js';
import {
  configArguments,
  credentialArguments,
  type Files,
  filesIn,
  hostKeyArguments,
  masterArguments,
  options,
} from './arguments.js';
import { Askpass } from './askpass.js';
import { type ControlLink, FORWARDING, type SystemConnection } from './connection.js';
import { ControlMaster } from './control-master.js';
import { complaintsIn, diagnose, diagnoseSilence, stageOf } from './diagnosis.js';
import { readOfferedKey } from './offered-key.js';

export interface Dialling {
  readonly route: Route;
  readonly bastion: SystemConnection | undefined;
  readonly pinnedKey: string | undefined;
  /** ssh has one timeout for the connection and the greeting. A host that is known to be alive gets the longer. */
  readonly patient: boolean;
}

interface Failure {
  readonly error: SshError;
  /** The host dropped us or was slow before its greeting, as a busy one is. */
  readonly mayPass: boolean;
}

/** One run of ssh, up to its login. */
export async function startMaster(
  dialling: Dialling,
  surroundings: Surroundings,
  closing: AbortSignal,
): Promise<ControlLink | Failure> {
  const { route, bastion } = dialling;
  const { lookupMs, connectMs, handshakeMs } = surroundings.deadlines;
  const files = filesIn(mkdtempSync(join(tmpdir(), 'muster-')));
  // The file may hold a private key, and a signal would skip the `finally`.
  const unregister = onExit(() => rmSync(files.keyData, { force: true }));
  let askpass: Askpass | undefined;
  let master: ControlMaster | undefined;
  try {
    askpass = new Askpass(files.folder, route.login);
    await askpass.listen();
    const env = { ...surroundings.env, ...askpass.env };
    const started = (master = new ControlMaster(files.folder, argumentsFor(dialling, files, surroundings), env));
    askpass.asker = started.pid;
    const ms = lookupMs + connectMs + 2 * handshakeMs;
    const expired = (): SshError => diagnoseSilence(route, started.log, `no answer in ${formatDuration(ms)}`);
    const isReady = await within({ ms, signal: closing, expired }, async () => {
      if (bastion) await awaitBastion(started, bastion, route);
      return started.ready;
    });
    const offeredKey = readOfferedKey(files.offeredKey);
    if (isReady && offeredKey !== undefined) return { master, control: files.control, hostKey: offeredKey };
    master.stop();
    return explain(dialling, master.log, offeredKey, surroundings);
  } catch (error) {
    master?.stop();
    rmSync(files.folder, { recursive: true, force: true });
    throw error;
  } finally {
    askpass?.close();
    rmSync(files.keyData, { force: true });
    unregister();
  }
}

function argumentsFor(
  { route, bastion, pinnedKey, patient }: Dialling,
  files: Files,
  surroundings: Surroundings,
): string[] {
  const { deadlines, knownHosts, env } = surroundings;
  const proxy = bastion?.proxyCommandTo(route.hostName, route.port) ?? (route.login.proxyJump && 'none');
  const timeoutMs = deadlines.connectMs + (patient ? deadlines.handshakeMs : 0);
  return [
    ...masterArguments(files, deadlines.silenceMs),
    ...hostKeyArguments(files, route, pinnedKey, knownHosts.isStrictFor(route)),
    ...credentialArguments(files, route),
    ...configArguments(env, route),
    ...options(`ConnectTimeout=${Math.ceil(timeoutMs / 1000)}`, ...(proxy ? [`ProxyCommand=${proxy}`] : [])),
    ...['--', route.address],
  ];
}

async function awaitBastion(master: ControlMaster, bastion: SystemConnection, route: Route): Promise<void> {
  const name = hostAndPort(route.hostName, route.port);
  const refusal = bastion.watchRefusals();
  const logs = (text: RegExp): Promise<unknown> =>
    Promise.race([
      master.ready,
      new Promise((resolve) => master.on('line', (line) => text.test(line) && resolve(line))),
    ]);
  try {
    const forwarding = logs(FORWARDING);
    // The time that ssh takes to start is not the target's.
    await logs(/^debug1: Executing proxy/);
    await awaitRelayed(bastion, name, forwarding);
    if (stageOf(master.log) === 'proxying') throw relayRefusal(bastion, name, await refusal());
  } finally {
    void refusal();
  }
}

function explain(
  { route, pinnedKey, patient }: Dialling,
  log: readonly string[],
  offeredKey: string | undefined,
  { knownHosts }: Surroundings,
): Failure {
  const stage = stageOf(log);
  const complaints = complaintsIn(log);
  if (stage === 'greeted' && offeredKey !== undefined && complaints.includes('Host key verification failed')) {
    const objection = knownHosts.policyFor(route, pinnedKey).objectionTo(offeredKey);
    const message = `ssh refuses the host key of ${route.address}: ${errorTail(complaints)}`;
    return { error: objection ?? sshError('host-key-changed', message, offeredKey), mayPass: false };
  }
  const wasSlow = /timed out during banner exchange/.test(complaints);
  return { error: diagnose(route, log), mayPass: wasSlow ? !patient : stage === 'connected' };
}
