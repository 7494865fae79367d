import type { Command } from '../referee.js';

/** What `await` and `JSON.stringify` ask of any object. */
const PROBED = ['then', 'toJSON'];

/**
 * Passes `members` off as the real thing. The use of a member that it lacks fails the history by name, even where
 * the product catches the error and calls the answer unknown.
 */
export function fake<Real extends object>(command: Command, name: string, members: Partial<NoInfer<Real>>): Real {
  return new Proxy(members as Real, {
    get(target, key) {
      if (key in target || typeof key === 'symbol' || PROBED.includes(key)) return Reflect.get(target, key);
      throw new Error(command.run.reportDefect(`the fake ${name} has no ${key}. Add it in test/simulation/fakes/`));
    },
  });
}
