import { at, TemplateFault } from './error.js';
import { checkDepth } from './limits.js';
import { unquote } from './literal.js';
import { PipelineParser } from './parse-pipeline.js';
import type { Block, Pipeline, Statement, Template } from './syntax.js';
import { TokenStream } from './tokens.js';

interface Context {
  readonly depth: number;
  readonly inLoop: boolean;
}

/** Statements, and what ended them. The rest of an `else` or `end` action is still to be read. */
interface Run {
  readonly statements: Statement[];
  readonly until: 'else' | 'end' | 'end of file';
}

/** Refuses whatever is unsupported, whether or not it would run. */
export function parseTemplate(source: string): Template {
  return new Parser(new TokenStream(source)).parse();
}

class Parser {
  readonly #pipelines: PipelineParser;
  readonly #definitions = new Map<string, readonly Statement[]>();
  readonly #calls: { readonly name: string; readonly offset: number }[] = [];

  constructor(private readonly tokens: TokenStream) {
    this.#pipelines = new PipelineParser(tokens);
  }

  parse(): Template {
    const { statements, until } = this.#run({ depth: 0, inLoop: false });
    if (until !== 'end of file')
      throw new TemplateFault(`This "${until}" belongs to nothing.`, this.tokens.peek().offset);
    const stray = this.#calls.find(({ name }) => !this.#definitions.has(name));
    if (stray) throw new TemplateFault('No template of this name is defined.', stray.offset);
    return { body: statements, definitions: this.#definitions };
  }

  #run(context: Context): Run {
    const statements: Statement[] = [];
    for (;;) {
      const { type, text, offset } = this.tokens.take();
      if (type === 'end') return { statements, until: 'end of file' };
      if (type === 'text') statements.push({ type, text, offset });
      else if (this.tokens.accept('end')) return { statements, until: 'end' };
      else if (this.tokens.accept('else')) return { statements, until: 'else' };
      else if (this.tokens.accept('define')) at(offset, () => this.#define(context));
      else statements.push(at(offset, () => this.#action(offset, context)));
    }
  }

  #action(offset: number, context: Context): Statement {
    const keywords = ['if', 'with', 'range', 'break', 'continue', 'template', 'block'] as const;
    const type = keywords.find((keyword) => this.tokens.accept(keyword));
    switch (type) {
      case undefined:
        return { type: 'action', pipeline: this.#pipeline(context), offset };
      case 'break':
      case 'continue':
        if (!context.inLoop) throw new TemplateFault(`This "${type}" is outside a range.`);
        this.tokens.close();
        return { type, offset };
      case 'template':
      case 'block': {
        const name = this.#name();
        const pipeline = type === 'template' && this.tokens.accept('}}') ? undefined : this.#pipeline(context);
        if (type === 'block') this.#definition(name, context);
        this.#calls.push({ name, offset });
        return { type: 'template', name, pipeline, offset };
      }
      default:
        return this.#block(type, offset, context);
    }
  }

  #block(type: Block['type'], offset: number, outer: Context): Block {
    const { scopes } = this.#pipelines;
    this.#pipelines.scopes = [...scopes, new Set()];
    const context = { ...outer, depth: outer.depth + 1 };
    const pipeline = this.#pipeline(context, type === 'range' ? 2 : 1);
    const run = this.#run({ ...context, inLoop: outer.inLoop || type === 'range' });
    let otherwise: Statement[] = [];
    if (run.until !== 'else') this.#end(run);
    else if (type !== 'range' && this.tokens.accept(type)) {
      otherwise = [this.#block(type, this.tokens.peek().offset, context)];
    } else {
      this.tokens.close();
      otherwise = this.#end(this.#run(context));
    }
    this.#pipelines.scopes = scopes;
    return { type, pipeline, body: run.statements, otherwise, offset };
  }

  #define(context: Context): void {
    if (context.depth > 0) throw new TemplateFault('A "define" cannot stand inside a block.');
    const name = this.#name();
    this.tokens.close();
    this.#definition(name, context);
  }

  #definition(name: string, { depth }: Context): void {
    checkDepth(depth);
    const { scopes } = this.#pipelines;
    this.#pipelines.scopes = [new Set('$')];
    const body = this.#end(this.#run({ depth: depth + 1, inLoop: false }));
    if (this.#definitions.has(name)) throw new TemplateFault('A template of this name is already defined.');
    this.#definitions.set(name, body);
    this.#pipelines.scopes = scopes;
  }

  #pipeline({ depth }: Context, maxVariables?: number): Pipeline {
    const pipeline = this.#pipelines.parse(depth, maxVariables);
    this.tokens.close();
    return pipeline;
  }

  #name(): string {
    const { type, text } = this.tokens.take();
    if (type !== 'string') throw new TemplateFault("A template's name must be a quoted string.");
    return unquote(text);
  }

  #end({ statements, until }: Run): Statement[] {
    if (until === 'else') throw new TemplateFault('Expected "end", not "else".', this.tokens.peek().offset);
    if (until !== 'end') throw new TemplateFault('This block has no "{{ end }}".');
    this.tokens.close();
    return statements;
  }
}
