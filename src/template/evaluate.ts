import { at, TemplateFault } from './error.js';
import { LOOKUPS, weightOf } from './functions/cost.js';
import type { Environment } from './functions/signature.js';
import { callFunction } from './functions/table.js';
import { checkDepth, checkSize, ENTRY_SIZE, type RenderBudget } from './limits.js';
import type { Scope } from './scope.js';
import type { Expression, Pipeline } from './syntax.js';
import { describeType, extentOf, isDict, isTrue, type List, type Value } from './value.js';

/** Gives pipelines their values. */
export class Evaluator {
  constructor(
    private readonly env: Environment,
    private readonly budget: RenderBudget,
  ) {}

  pipeline({ commands, variables, declares }: Pipeline, scope: Scope): Value {
    let piped: List = [];
    // As in Go, a nil that leaves a command is no different from a missing key.
    for (const command of commands) piped = [this.#expression(command, scope, piped) ?? undefined];
    for (const name of variables) scope[declares ? 'declare' : 'assign'](name, piped[0]);
    return piped[0];
  }

  #expression(expression: Expression, scope: Scope, piped: List = []): Value {
    return at(expression.offset, () => {
      this.budget.step();
      switch (expression.type) {
        case 'literal':
          return expression.value;
        case 'dot':
          return scope.dot;
        case 'variable':
          return scope.get(expression.name);
        case 'fields':
          return expression.names.reduce(
            (value, name) => this.#field(value, name),
            this.#expression(expression.of, scope),
          );
        case 'parentheses':
          return this.pipeline(expression.pipeline, scope);
        case 'call': {
          const { name, args } = expression;
          if (name === 'and' || name === 'or') return this.#shortCircuit(name, args, scope, piped);
          return this.#call(name, [...args.map((arg) => this.#expression(arg, scope)), ...piped]);
        }
      }
    });
  }

  #shortCircuit(name: 'and' | 'or', args: readonly Expression[], scope: Scope, piped: List): Value {
    if (args.length + piped.length === 0) throw new TemplateFault(`${name} takes at least 1 argument.`);
    let value: Value;
    for (const arg of args) {
      value = this.#expression(arg, scope);
      if (isTrue(value) === (name === 'or')) return value;
    }
    return piped.length > 0 ? piped[0] : value;
  }

  #call(name: string, args: List): Value {
    if (LOOKUPS.has(name)) return this.#lookUp(name, args);
    const given = args.reduce<number>((sum, arg) => sum + extentOf(arg).size, 0);
    checkSize(given);
    this.budget.spend(given * weightOf(name, args));
    const result = callFunction(name, args, this.env);
    const { size, depth } = extentOf(result);
    checkSize(size);
    checkDepth(depth);
    this.budget.step(size);
    return result;
  }

  #lookUp(name: string, args: List): Value {
    const [collection, ...keys] = args;
    // One key at a time, since any of them may lead to a string, whose bytes must be counted.
    if (name === 'index' && keys.length > 1)
      return keys.reduce((value, key) => this.#lookUp(name, [value, key]), collection);
    for (const arg of args) if (typeof arg === 'string') this.budget.spend(arg.length);
    return callFunction(name, args, this.env);
  }

  #field(value: Value, name: string): Value {
    this.budget.spend(ENTRY_SIZE);
    if (value === undefined) return undefined;
    if (isDict(value)) return value.get(name);
    throw new TemplateFault(`Cannot read .${name} of ${value === null ? 'null' : describeType(value)}.`);
  }
}
