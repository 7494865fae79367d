import { join } from 'node:path';
import type { Login } from '../../model/login.js';
import { SshError } from '../../model/shell.js';
import { resolveLogin } from './resolve-login.js';
import type { SshConfig } from './ssh-config.js';
import { PercentTokens } from './tokens.js';

/** All that it takes to log in to one machine, with nothing left to a default. */
export interface Route {
  /** The name that the user gave, which may be an alias. */
  readonly address: string;
  readonly hostName: string;
  readonly port: number;
  readonly user: string;
  readonly login: Login;
  readonly isJump: boolean;
  /** From IdentityFile. */
  readonly keyFiles: readonly string[];
  readonly defaultKeyFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agentSocket: string | undefined;
  readonly knownHostsFiles: readonly string[];
  readonly hostKeyAlias: string | undefined;
  readonly strictHostKeys: boolean;
  /** The last jump host before this machine. */
  readonly via: Route | undefined;
  readonly proxyCommand: string | undefined;
}

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const HOP = /^(?:ssh:\/\/)?(?:(?<user>\S+)@)?(?:\[(?<ipv6>[\w:.%]+)\]|(?<name>\w[\w.-]*))(?::(?<port>\d+))?$/;

/** `behind` lists the machines that this one is a jump host for. */
export function routeTo(config: SshConfig, address: string, login: Login, behind: readonly string[] = []): Route {
  const resolved = resolveLogin(config, address, login);
  const { settings, ...endpoint } = resolved;
  const tokens = new PercentTokens(config, address, resolved);
  const setting = (keyword: string): string | undefined => settings.get(keyword)?.[0];
  const paths = (keyword: string): string[] | undefined =>
    settings.get(keyword)?.flatMap((path) => (path === 'none' ? [] : [tokens.inPath(path)]));
  const inSshFolder = (name: string): string => join(config.home, '.ssh', name);

  const isJump = behind.length > 0;
  const keyFiles = (login.keyData || login.keyPath) && !isJump ? [] : paths('identityfile');
  const jumps = login.proxyJump ?? tokens.inCommand(setting('proxyjump') ?? 'none');
  const command = (login.proxyJump === undefined && setting('proxycommand')) || 'none';
  const agent = setting('identityagent')?.replace(/^\$/, '') ?? 'SSH_AUTH_SOCK';
  return {
    ...endpoint,
    address,
    login,
    isJump,
    keyFiles: keyFiles ?? [],
    defaultKeyFiles: keyFiles ? [] : DEFAULT_KEYS.map(inSshFolder),
    identitiesOnly: isYes(setting('identitiesonly')),
    agentSocket: /^[A-Z_\d]+$/.test(agent) ? config.env[agent] : paths('identityagent')?.[0],
    knownHostsFiles: paths('userknownhostsfile') ?? [inSshFolder('known_hosts')],
    hostKeyAlias: setting('hostkeyalias'),
    strictHostKeys: isYes(setting('stricthostkeychecking')),
    via: jumps === 'none' ? undefined : lastHop(config, jumps, { ...login, user: endpoint.user }, [...behind, address]),
    proxyCommand: command === 'none' ? undefined : tokens.inCommand(command),
  };
}

/** Routes with the same way reach the same port, or fail to, alike. */
export function wayOf({ hostName, port, via, proxyCommand }: Route): string {
  return JSON.stringify([hostName, port, via, proxyCommand]);
}

function lastHop(config: SshConfig, jumps: string, login: Login, behind: readonly string[]): Route | undefined {
  const hops = jumps.split(',').map((hop) => hop.trim());
  const hop = HOP.exec(hops.pop() ?? '')?.groups;
  const address = hop?.ipv6 ?? hop?.name;
  if (!hop || address === undefined) {
    const message = `${JSON.stringify(jumps)} is not a list of jump hosts`;
    throw new SshError('unresolved', { message, next: 'Write each as [user@]host[:port], with commas between.' });
  }
  // A ProxyJump under `Host *` applies to the jump host too.
  if (hops.length === 0 && behind.slice(1).includes(address)) return undefined;

  const user = hop.user ?? config.settingsOf(address, undefined).get('user')?.[0] ?? login.user;
  const { keyPath, keyData, keyPassphrase } = login;
  const hopLogin: Login = {
    user,
    port: hop.port === undefined ? undefined : Number(hop.port),
    password: user === login.user ? login.password : undefined,
    proxyJump: hops.length > 0 ? hops.join() : undefined,
    keyPath,
    keyData,
    keyPassphrase,
  };
  return routeTo(config, address, hopLogin, behind);
}

function isYes(value: string | undefined): boolean {
  return /^(yes|true)$/i.test(value ?? '');
}
