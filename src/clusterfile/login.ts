import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Login } from '../model/login.js';
import type { SshFields } from './cluster-shape.js';

/** Holds only what the `ssh` block gives, so that logins can be layered field by field. */
export function toLogin(ssh: SshFields | undefined, clusterfilePath: string): Login {
  const { user, port, passwd, pk, pkData, pkPasswd } = ssh ?? {};
  return {
    ...(user && { user }),
    ...(port && { port }),
    ...(passwd && { password: passwd }),
    ...(pk && { keyPath: resolveKeyPath(pk, clusterfilePath) }),
    ...(pkData && { keyData: pkData }),
    ...(pkPasswd && { keyPassphrase: pkPasswd }),
  };
}

function resolveKeyPath(path: string, clusterfilePath: string): string {
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(dirname(clusterfilePath), path);
}
