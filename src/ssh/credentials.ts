import { join } from 'node:path';
import type { AnyAuthMethod, AuthenticationType, KeyboardInteractiveAuthMethod } from 'ssh2';
import { DEFAULT_USER, type Login } from '../model/login.js';
import { Agent } from './agent.js';
import { NO_SUCH_FILE, type Keyring, type LoadedKey } from './keyring.js';

export interface CredentialSources {
  readonly keyring: Keyring;
  readonly sshFolder: string;
  readonly agentSocket: string | undefined;
}

/** One thing to offer a host. Its label is safe to print. */
export type Credential =
  | { readonly label: string; readonly needs: AuthenticationType; readonly method: AnyAuthMethod }
  | { readonly label: string; readonly unusable: string };

export const AGENT_LABEL = "the agent's keys";
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

/**
 * What the user named comes first and the agent last, since a host allows few tries (MaxAuthTries).
 * A key is decrypted only when its turn comes.
 */
export function* credentialsOf(login: Login, sources: CredentialSources, signal: AbortSignal): Generator<Credential> {
  const { user: username = DEFAULT_USER, password, keyData, keyPath, keyPassphrase } = login;
  const { keyring, sshFolder, agentSocket } = sources;
  const offer = (label: string, loaded: LoadedKey): Credential =>
    'key' in loaded
      ? { label, needs: 'publickey', method: { type: 'publickey', username, key: loaded.key } }
      : { label, ...loaded };

  if (keyData) yield offer('the key data', keyring.fromText(keyData, keyPassphrase));
  else if (keyPath) yield offer(`the key ${keyPath}`, keyring.fromFile(keyPath, keyPassphrase));

  if (password !== undefined) {
    yield { label: 'the password', needs: 'password', method: { type: 'password', username, password } };
    const method = typing(username, password);
    yield { label: 'the password by keyboard-interactive', needs: 'keyboard-interactive', method };
  }

  for (const name of keyData || keyPath ? [] : DEFAULT_KEYS) {
    const path = join(sshFolder, name);
    const loaded = keyring.fromFile(path, keyPassphrase);
    if ('key' in loaded || loaded.unusable !== NO_SUCH_FILE) yield offer(`the key ${path}`, loaded);
  }

  if (agentSocket) {
    const agent = new Agent(agentSocket, signal);
    yield { label: AGENT_LABEL, needs: 'publickey', method: { type: 'agent', username, agent } };
  }
}

/** The password answers the first hidden prompt only: a later one wants a one-time code or a new password. */
function typing(username: string, password: string): KeyboardInteractiveAuthMethod {
  const answers = [password];
  return {
    type: 'keyboard-interactive',
    username,
    prompt: (_name, _instructions, _language, prompts, finish) =>
      finish(prompts.map(({ echo }) => (echo ? '' : (answers.shift() ?? '')))),
  };
}
