import type { Value } from './value.js';

interface Placed {
  readonly offset: number;
}

export interface Template {
  readonly body: readonly Statement[];
  readonly definitions: ReadonlyMap<string, readonly Statement[]>;
}

export type Statement = Block | (Placed & SimpleStatement);

type SimpleStatement =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'action'; readonly pipeline: Pipeline }
  | { readonly type: 'template'; readonly name: string; readonly pipeline?: Pipeline }
  | { readonly type: 'break' | 'continue' };

export interface Block extends Placed {
  readonly type: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: readonly Statement[];
  readonly otherwise: readonly Statement[];
}

export interface Pipeline {
  /** The variables that take its result: declared by `:=`, or assigned by `=`. */
  readonly variables: readonly string[];
  readonly declares: boolean;
  readonly commands: readonly Expression[];
}

export type Expression = Placed &
  (
    | { readonly type: 'literal'; readonly value: Value }
    | { readonly type: 'dot' }
    | { readonly type: 'variable'; readonly name: string }
    | { readonly type: 'fields'; readonly of: Expression; readonly names: readonly string[] }
    | { readonly type: 'call'; readonly name: string; readonly args: readonly Expression[] }
    | { readonly type: 'parentheses'; readonly pipeline: Pipeline }
  );
