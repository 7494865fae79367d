import { existsSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import type { Route } from '../config/route.js';

/** The files of one connection, in a folder that only we can enter. */
export interface Files {
  readonly folder: string;
  readonly control: string;
  readonly offeredKey: string;
  readonly knownHosts: string;
  readonly keyData: string;
}

export function filesIn(folder: string): Files {
  const [control, offeredKey] = [join(folder, 'control'), join(folder, 'offered')];
  return { folder, control, offeredKey, knownHosts: join(folder, 'known_hosts'), keyData: join(folder, 'key') };
}

/** Arguments for an ssh that uses a master's connection. Without the ProxyCommand it would fall back on its own. */
export function clientArguments(control: string): string[] {
  return ['-F', '/dev/null', '-S', escapeTokens(control), '-T', ...options('ProxyCommand=false', 'BatchMode=yes')];
}

/** These outrank the operator's configuration, which could otherwise detach the master or hand our rights to hosts. */
export function masterArguments(files: Files, silenceMs: number): string[] {
  return [
    ...['-v', '-N', '-M', '-a', '-x', '-S', escapeTokens(files.control)],
    ...options('ControlPersist=no', 'ClearAllForwardings=yes', 'RemoteCommand=none', 'ConnectionAttempts=1'),
    ...options('IgnoreUnknown=ForkAfterAuthentication,UseKeychain', 'ForkAfterAuthentication=no'),
    ...options(`ServerAliveInterval=${Math.ceil(silenceMs / 6000)}`, 'ServerAliveCountMax=5'),
    // Runs once the control socket listens.
    ...options('PermitLocalCommand=yes', 'LocalCommand=echo ready'),
  ];
}

/** ssh ignores HOME, and the builtin transport does not. */
export function configArguments(env: NodeJS.ProcessEnv, route: Route): string[] {
  if (!env.HOME || env.HOME === userInfo().homedir) return [];
  const config = join(env.HOME, '.ssh', 'config');
  return ['-F', existsSync(config) ? config : '/dev/null', ...route.defaultKeyFiles.flatMap(identity)];
}

/** ssh adds a new key to the first of its files, which is ours. It tells which key it saw only to a command. */
export function hostKeyArguments(files: Files, route: Route, pinnedKey: string | undefined, strict: boolean): string[] {
  const isPinned = pinnedKey !== undefined;
  writeFileSync(files.knownHosts, isPinned ? `* ${pinnedKey.split('\n', 1)[0]}\n` : '');
  const knownHosts = [files.knownHosts, ...(isPinned ? [] : route.knownHostsFiles)];
  return options(
    `UserKnownHostsFile=${knownHosts.map(pathWord).join(' ')}`,
    `StrictHostKeyChecking=${isPinned || strict ? 'yes' : 'accept-new'}`,
    `KnownHostsCommand=/bin/sh -c 'echo "$1" >"$0"' ${pathWord(files.offeredKey)} %K`,
    ...['UpdateHostKeys=no', 'CheckHostIP=no', 'VerifyHostKeyDNS=no', 'NoHostAuthenticationForLocalhost=no'],
    ...(isPinned ? ['GlobalKnownHostsFile=/dev/null'] : []),
  );
}

export function credentialArguments(files: Files, { user, login, isJump, keyFiles }: Route): string[] {
  const { keyData, keyPath, password, keyPassphrase } = login;
  // ssh reads a key only from a file. This one is removed as soon as the login is over.
  if (keyData) writeFileSync(files.keyData, `${keyData.trim()}\n`, { mode: 0o600 });
  const key = keyData ? files.keyData : keyPath;
  const passwordFirst = password !== undefined && !key && keyFiles.length === 0 && !isJump;
  return [
    ...['-l', user, ...(login.port === undefined ? [] : ['-p', String(login.port)])],
    ...(key ? identity(key) : []),
    // Otherwise ssh offers all the agent's keys before the one that was named.
    ...(key && !isJump ? options('IdentitiesOnly=yes') : []),
    ...(passwordFirst ? options('PreferredAuthentications=password,keyboard-interactive,publickey') : []),
    ...(password === undefined ? options('PasswordAuthentication=no', 'KbdInteractiveAuthentication=no') : []),
    ...options('NumberOfPasswordPrompts=1', `BatchMode=${(password ?? keyPassphrase) === undefined ? 'yes' : 'no'}`),
  ];
}

export function options(...settings: string[]): string[] {
  return settings.flatMap((setting) => ['-o', setting]);
}

export function escapeTokens(text: string): string {
  return text.replaceAll('%', '%%');
}

function identity(path: string): string[] {
  return options(`IdentityFile=${pathWord(path)}`);
}

function pathWord(path: string): string {
  return `"${escapeTokens(path).replace(/["\\]/g, '\\$&')}"`;
}
