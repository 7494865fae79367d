import type { AnyAuthMethod, AuthenticationType, KeyboardInteractiveAuthMethod } from 'ssh2';
import type { Route } from '../config/route.js';
import { Agent } from './agent.js';
import { type Keyring, type LoadedKey, NO_SUCH_FILE } from './keyring.js';
import { chooseAgentKeys } from './named-keys.js';

/** One thing to offer a host. Its label is safe to print. */
export type Credential =
  | { readonly label: string; readonly needs: AuthenticationType; readonly method: AnyAuthMethod }
  | { readonly label: string; readonly unusable: string };

/**
 * What the user named comes first and the agent last, since a host allows few tries (MaxAuthTries). A jump host sees
 * the password only if it takes no key. A key is decrypted only when its turn comes.
 */
export function* credentialsOf(route: Route, keyring: Keyring, signal: AbortSignal): Generator<Credential> {
  const { user: username, agentSocket } = route;
  const { password, keyData, keyPath, keyPassphrase } = route.login;
  const offer = (label: string, loaded: LoadedKey): Credential =>
    'key' in loaded
      ? { label, needs: 'publickey', method: { type: 'publickey', username, key: loaded.key } }
      : { label, ...loaded };

  if (keyData) yield offer('the key data', keyring.fromText(keyData, keyPassphrase));
  else if (keyPath) yield offer(`the key ${keyPath}`, keyring.fromFile(keyPath, keyPassphrase));
  for (const path of route.keyFiles) yield offer(`the key ${path}`, keyring.fromFile(path, keyPassphrase));

  if (!route.isJump) yield* passwordsOf(username, password);

  for (const path of route.defaultKeyFiles) {
    const loaded = keyring.fromFile(path, keyPassphrase);
    if ('key' in loaded || loaded.unusable !== NO_SUCH_FILE) yield offer(`the key ${path}`, loaded);
  }

  if (agentSocket) {
    const agent = new Agent(agentSocket, (keys) => chooseAgentKeys(keys, route), signal);
    const label = route.identitiesOnly ? "the agent's keys that IdentitiesOnly allows" : "the agent's keys";
    yield { label, needs: 'publickey', method: { type: 'agent', username, agent } };
  }

  if (route.isJump) yield* passwordsOf(username, password);
}

function* passwordsOf(username: string, password: string | undefined): Generator<Credential> {
  if (password === undefined) return;
  yield { label: 'the password', needs: 'password', method: { type: 'password', username, password } };
  const method = typing(username, password);
  yield { label: 'the password by keyboard-interactive', needs: 'keyboard-interactive', method };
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
