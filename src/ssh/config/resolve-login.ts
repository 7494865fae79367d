import { DEFAULT_PORT, DEFAULT_USER, type Login } from '../../model/login.js';
import { OperatorError } from '../../model/problem.js';
import { hostNameOf, type HostSettings, type SshConfig } from './ssh-config.js';

export { SshConfig } from './ssh-config.js';

export interface ResolvedLogin {
  readonly hostName: string;
  readonly user: string;
  readonly port: number;
  readonly settings: HostSettings;
}

/** Each field from the login, else ~/.ssh/config, else the default. Contacts nothing and runs nothing. */
export function resolveLogin(config: SshConfig, address: string, login: Login): ResolvedLogin {
  const settings = config.settingsOf(address, login.user);
  const port = login.port ?? Number(settings.get('port')?.[0] ?? DEFAULT_PORT);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    const message = `The SSH port of ${address} is not a number from 1 to 65535`;
    throw new OperatorError({ code: 'bad-ssh-config', message, next: 'Correct it in ~/.ssh/config or in proxyJump.' });
  }
  const user = login.user ?? settings.get('user')?.[0] ?? DEFAULT_USER;
  return { hostName: hostNameOf(address, settings), user, port, settings };
}
