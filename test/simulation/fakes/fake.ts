import type { Command } from '../referee.js';

/** What `await` and `JSON.stringify` ask of any object. */
const PROBED = ['then', 'toJSON'];

/**
 * Stands in for a real class. Using a member that it lacks fails the history and names the member, even where the
 * product catches the error and treats the answer as unknown.
 */
export function fake<Real extends object>(command: Command, name: string, members: Partial<NoInfer<Real>>): Real {
  return new Proxy(members as Real, {
    get(target, key) {
      if (key in target || typeof key === 'symbol' || PROBED.includes(key)) return Reflect.get(target, key);
      throw new Error(command.run.reportDefect(`the fake ${name} has no ${key}. Add it in test/simulation/fakes/`));
    },
  });
}
