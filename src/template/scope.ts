import { TemplateFault } from './error.js';
import type { Value } from './value.js';

/** The dot, and the variables of one block. */
export class Scope {
  readonly #variables = new Map<string, Value>();

  private constructor(
    readonly dot: Value,
    private readonly outer?: Scope,
  ) {}

  static root(data: Value): Scope {
    const scope = new Scope(data);
    scope.declare('$', data);
    return scope;
  }

  inner(dot: Value): Scope {
    return new Scope(dot, this);
  }

  declare(name: string, value: Value): void {
    this.#variables.set(name, value);
  }

  assign(name: string, value: Value): void {
    this.#holderOf(name).set(name, value);
  }

  get(name: string): Value {
    return this.#holderOf(name).get(name);
  }

  #holderOf(name: string): Map<string, Value> {
    if (this.#variables.has(name)) return this.#variables;
    if (this.outer === undefined) throw new TemplateFault(`The variable ${name} is not defined.`);
    return this.outer.#holderOf(name);
  }
}
