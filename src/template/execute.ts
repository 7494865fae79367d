import { at, TemplateFault } from './error.js';
import { Evaluator } from './evaluate.js';
import type { Environment } from './functions/signature.js';
import { checkDepth, checkSize, RenderBudget } from './limits.js';
import { NO_VALUE, print } from './print.js';
import { Scope } from './scope.js';
import type { Block, Statement, Template } from './syntax.js';
import { describeType, isDict, isList, isTrue, sortedEntries, type Value } from './value.js';

export interface Rendering {
  readonly text: string;
  /** In the order of the text. Each reaches to the start of the next. */
  readonly spans: readonly Span[];
}

interface Span {
  readonly start: number;
  /** The offset in the template of the text that was copied, or of the action that wrote this. */
  readonly origin: number;
  readonly copied: boolean;
}

type Jump = 'break' | 'continue' | undefined;

export function executeTemplate(template: Template, data: Value, env: Environment): Rendering {
  const execution = new Execution(template, env);
  execution.run(template.body, Scope.root(data), 0);
  return { text: execution.text, spans: execution.spans };
}

class Execution {
  text = '';
  readonly spans: Span[] = [];
  readonly #budget = new RenderBudget();
  readonly #evaluator: Evaluator;

  constructor(
    private readonly template: Template,
    env: Environment,
  ) {
    this.#evaluator = new Evaluator(env, this.#budget);
  }

  run(statements: readonly Statement[], scope: Scope, depth: number): Jump {
    checkDepth(depth);
    this.#budget.step();
    for (const statement of statements) {
      const jump = at(statement.offset, () => this.#statement(statement, scope, depth));
      if (jump) return jump;
    }
    return undefined;
  }

  #statement(statement: Statement, scope: Scope, depth: number): Jump {
    switch (statement.type) {
      case 'text':
        return this.#write(statement.text, statement.offset, true);
      case 'action': {
        const value = this.#evaluator.pipeline(statement.pipeline, scope);
        if (statement.pipeline.variables.length > 0) return undefined;
        return this.#write(value === undefined ? NO_VALUE : print(value), statement.offset, false);
      }
      case 'template': {
        const data = statement.pipeline && this.#evaluator.pipeline(statement.pipeline, scope);
        return this.run(this.template.definitions.get(statement.name) ?? [], Scope.root(data), depth + 1);
      }
      case 'if':
      case 'with':
        return this.#branch(statement, scope.inner(scope.dot), depth + 1);
      case 'range':
        return this.#range(statement, scope.inner(scope.dot), depth + 1);
      default:
        return statement.type;
    }
  }

  #branch({ type, pipeline, body, otherwise }: Block, scope: Scope, depth: number): Jump {
    const value = this.#evaluator.pipeline(pipeline, scope);
    if (!isTrue(value)) return this.run(otherwise, scope, depth);
    return this.run(body, type === 'with' ? scope.inner(value) : scope, depth);
  }

  #range({ pipeline, body, otherwise }: Block, scope: Scope, depth: number): Jump {
    const [itemName, keyName] = pipeline.variables.toReversed();
    let isEmpty = true;
    for (const [key, item] of this.#entriesOf(this.#evaluator.pipeline(pipeline, scope), keyName !== undefined)) {
      isEmpty = false;
      if (keyName) scope.assign(keyName, key);
      if (itemName) scope.assign(itemName, item);
      if (this.run(body, scope.inner(item), depth) === 'break') break;
    }
    return isEmpty ? this.run(otherwise, scope, depth) : undefined;
  }

  *#entriesOf(value: Value, needsKeys: boolean): Generator<[Value, Value]> {
    if (isList(value)) for (const [index, item] of value.entries()) yield [BigInt(index), item];
    else if (isDict(value)) {
      // Sorting costs the same, however soon the loop breaks.
      for (const key of value.keys()) this.#budget.step(key.length);
      yield* sortedEntries(value);
    } else if (typeof value === 'bigint' && !needsKeys) for (let n = 0n; n < value; n++) yield [n, n];
    else if (value !== undefined) throw new TemplateFault(`Cannot range over ${describeType(value)} here.`);
  }

  #write(text: string, origin: number, copied: boolean): undefined {
    this.#budget.step();
    checkSize(this.text.length + text.length);
    if (text !== '') this.spans.push({ start: this.text.length, origin, copied });
    this.text += text;
  }
}
