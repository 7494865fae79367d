import { SshError, type SshFailure } from '../../model/shell.js';
import { type Route, wayOf } from '../config/route.js';
import type { Approach } from '../connection.js';
import { onAbort } from '../deadline.js';
import { RemoteShell } from '../exec/remote-shell.js';
import type { JumpHosts } from './jump-hosts.js';

/** Failures that another login may not meet, from the one that got furthest to the one that says least. */
const SURVIVABLE: readonly SshFailure[] = ['sudo-refused', 'login-refused', 'no-ssh', 'unresolved', 'unreachable'];

/** Tries the routes to one host in order. `closing` ends the attempt, and later the shell. */
export async function logIn(
  routes: readonly Route[],
  pinnedKey: string | undefined,
  bastions: JumpHosts,
  closing: AbortSignal,
): Promise<RemoteShell> {
  const finished = new AbortController();
  const stopListening = onAbort(closing, (reason) => finished.abort(reason));
  const approach = (route: Route): Promise<Approach> => {
    const approached = bastions.approach(route, finished.signal);
    approached.catch(() => {});
    return approached;
  };
  // All ways are dialled at once, so that a dead host costs one timeout.
  const unused = new Map(distinct(routes, wayOf).map((route) => [route, approach(route)]));
  const withoutSsh = new Set<string>();
  const failures: SshError[] = [];

  try {
    for (const route of distinct(routes, credentialsOf)) {
      if (withoutSsh.has(wayOf(route))) continue;
      const approached = unused.get(route) ?? approach(route);
      unused.delete(route);
      try {
        return await RemoteShell.over(await (await approached).logIn(pinnedKey, closing), route);
      } catch (error) {
        if (!(error instanceof SshError && SURVIVABLE.includes(error.failure))) throw error;
        if (error.failure !== 'login-refused' && error.failure !== 'sudo-refused') withoutSsh.add(wayOf(route));
        failures.push(error);
      }
    }
    throw summarise(failures);
  } finally {
    stopListening();
    finished.abort();
    for (const approached of unused.values()) approached.then((spare) => spare.abandon()).catch(() => {});
  }
}

function credentialsOf(route: Route): string {
  const { password, sudoPassword, keyPath, keyData, keyPassphrase } = route.login;
  return JSON.stringify([wayOf(route), route.user, password, sudoPassword, keyPath, keyData, keyPassphrase]);
}

function distinct(routes: readonly Route[], idOf: (route: Route) => string): Route[] {
  const ids = routes.map(idOf);
  return routes.filter((route, index) => ids.indexOf(idOf(route)) === index);
}

function summarise(failures: readonly SshError[]): SshError {
  const rank = (error: SshError): number => SURVIVABLE.indexOf(error.failure);
  const furthest = failures.reduce((best, error) => (rank(error) < rank(best) ? error : best));
  const message = [...new Set(failures.map((error) => error.message))].join('. ');
  return new SshError(furthest.failure, { message, next: furthest.problem.next });
}
