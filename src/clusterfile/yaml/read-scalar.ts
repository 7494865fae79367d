import { closest, didYouMean } from '../diagnostics/spelling.js';
import type { Shape } from './shape.js';
import type { ScalarTree } from './tree.js';

type ScalarShape = Extract<Shape, { type: 'text' | 'format' | 'integer' | 'boolean' | 'choice' }>;

/** Undefined when the text does not fit the shape. */
export function readScalar(shape: ScalarShape, text: string): unknown {
  switch (shape.type) {
    case 'text':
      return text;
    case 'format':
      return shape.parse(text.trim());
    case 'boolean':
      return parseBoolean(text.trim());
    case 'choice':
      return shape.choices.find((choice) => choice === text.trim());
    case 'integer': {
      const value = /^[-+]?\d+(\.0+)?$/.test(text.trim()) ? Number(text) : NaN;
      return value >= shape.min && value <= shape.max ? value : undefined;
    }
  }
}

/** Completes the sentence "… must be". It never repeats the text. */
export function describeExpected(shape: ScalarShape, text = ''): string {
  switch (shape.type) {
    case 'text':
      return 'text. If it starts with "[" or "{", put it in quotes.';
    case 'format':
      return `${shape.expected}.`;
    case 'boolean':
      return 'true or false.';
    case 'choice':
      return `one of: ${shape.choices.filter(Boolean).join(', ')}.${didYouMean(closest(text, shape.choices))}`;
    case 'integer':
      if (shape.max < Number.MAX_SAFE_INTEGER) return `a whole number from ${shape.min} to ${shape.max}.`;
      return shape.min > Number.MIN_SAFE_INTEGER ? `a whole number, ${shape.min} or more.` : 'a whole number.';
  }
}

/** The value that Kubernetes would see, where no shape says what to expect. */
export function guessScalar({ text, source }: ScalarTree): unknown {
  if (source.type !== 'PLAIN') return text;
  return /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? Number(text) : (parseBoolean(text) ?? text);
}

/** Kubernetes and sealos read YAML 1.1, which has more than one word for each. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}
