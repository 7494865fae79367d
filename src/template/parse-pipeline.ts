import { at, TemplateFault } from './error.js';
import { checkFormat } from './functions/printf.js';
import { isFunction } from './functions/table.js';
import { checkDepth } from './limits.js';
import { parseCharacter, parseNumber, unquote } from './literal.js';
import type { Expression, Pipeline } from './syntax.js';
import type { Token, TokenStream } from './tokens.js';

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Reads what stands between the keyword of an action and its `}}`. */
export class PipelineParser {
  /** The variables of each open block, the innermost last. Whoever opens a block puts this back at its end. */
  scopes: readonly Set<string>[] = [new Set('$')];

  constructor(private readonly tokens: TokenStream) {}

  parse(depth: number, maxVariables = 1): Pipeline {
    const { tokens } = this;
    checkDepth(depth, tokens.peek().offset);
    const first = tokens.take();
    if (first.type !== 'variable' || ![',', ':=', '='].includes(tokens.peek().text)) {
      return { variables: [], declares: false, commands: this.#commands(first, depth) };
    }
    const targets = maxVariables > 1 && tokens.accept(',') ? [first, tokens.take()] : [first];
    const declares = tokens.accept(':=');
    if (targets.some(({ type }) => type !== 'variable') || !(declares || tokens.accept('='))) {
      throw new TemplateFault('Expected "$name :=" here, or in a range "$key, $value :=".', first.offset);
    }
    const variables = targets.map((target) => (declares ? target.text : this.#known(target)));
    const commands = this.#commands(tokens.take(), depth);
    if (declares) for (const name of variables) this.scopes.at(-1)?.add(name);
    return { variables, declares, commands };
  }

  #commands(first: Token, depth: number): Expression[] {
    const commands = [this.#command(first, depth)];
    while (this.tokens.accept('|')) {
      const command = this.#command(this.tokens.take(), depth);
      if (command.type !== 'call') throw new TemplateFault('Only a function can follow "|".', command.offset);
      commands.push(command);
    }
    return commands;
  }

  #command(first: Token, depth: number): Expression {
    const head = this.#operand(first, depth);
    const args: Expression[] = [];
    while (!['|', ')', '}}'].includes(this.tokens.peek().text)) {
      const token = this.tokens.take();
      if (!token.followsSpace) throw new TemplateFault('Expected a space, "|" or "}}" here.', token.offset);
      args.push(this.#operand(token, depth));
    }
    if (head.type === 'literal' && head.value === null) throw new TemplateFault('nil is not a command.', head.offset);
    if (head.type !== 'call') {
      if (args.length > 0)
        throw new TemplateFault('Only a function takes arguments; methods are not supported.', head.offset);
      return head;
    }
    const format = args[0]?.type === 'literal' ? args[0].value : undefined;
    if (head.name === 'printf' && typeof format === 'string') at(head.offset, () => checkFormat(format));
    return { ...head, args };
  }

  #operand(token: Token, depth: number): Expression {
    const term = at(token.offset, () => this.#term(token, depth));
    const fields = token.type === 'field' ? [token] : [];
    while (this.tokens.peek().type === 'field' && !this.tokens.peek().followsSpace) fields.push(this.tokens.take());
    if (fields.length === 0) return term;
    if (term.type === 'literal' || token.text === '.')
      throw new TemplateFault('A field cannot follow this.', token.offset);
    return { type: 'fields', of: term, names: fields.map(({ text }) => text.slice(1)), offset: token.offset };
  }

  #term(token: Token, depth: number): Expression {
    const { type, text, offset } = token;
    if (type === 'string') return { type: 'literal', value: unquote(text), offset };
    if (type === 'number') return { type: 'literal', value: parseNumber(text), offset };
    if (type === 'character') return { type: 'literal', value: parseCharacter(text), offset };
    if (type === 'variable') return { type: 'variable', name: this.#known(token), offset };
    if (type === 'field' || text === '.') return { type: 'dot', offset };
    if (CONSTANTS.has(text)) return { type: 'literal', value: CONSTANTS.get(text), offset };
    if (type === 'word') {
      if (!isFunction(text)) throw new TemplateFault(`The function "${text}" is not supported.`);
      return { type: 'call', name: text, args: [], offset };
    }
    if (text !== '(') throw new TemplateFault('Expected a value here.');
    const pipeline = this.parse(depth + 1);
    if (!this.tokens.accept(')')) throw new TemplateFault('This "(" is not closed.');
    return { type: 'parentheses', pipeline, offset };
  }

  #known({ text, offset }: Token): string {
    if (!this.scopes.some((scope) => scope.has(text)))
      throw new TemplateFault(`The variable ${text} is not defined.`, offset);
    return text;
  }
}
