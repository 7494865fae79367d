import { advice, muster, type Text } from '../../model/advice.js';
import { OperatorError } from '../../model/problem.js';
import { MAX_ERRORS, MAX_FINDINGS } from '../limits.js';
import { type Locator, locatorOf } from './source-map.js';

interface Diagnostic {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

export class ClusterfileError extends OperatorError {
  override readonly name = 'ClusterfileError';

  constructor(
    readonly diagnostics: readonly Diagnostic[],
    next: Text = advice`Correct the Clusterfile, and check it with: ${muster('validate')}`,
  ) {
    super({ code: 'invalid-clusterfile', message: diagnostics.map(formatDiagnostic).join('\n'), next });
  }
}

export interface Place {
  readonly offset: number;
}

export const START_OF_FILE: Place = { offset: 0 };

/** Collects the errors and warnings of one file, so that the operator sees them all at once. */
export class Diagnostics {
  // Keyed by their text: an alias shows the same mistake once for each use.
  readonly #errors = new Map<string, Diagnostic>();
  readonly #warnings = new Map<string, Diagnostic>();
  readonly #locate: Locator;
  #findings = 0;

  constructor(
    readonly file: string,
    source: string | Locator,
  ) {
    this.#locate = typeof source === 'string' ? locatorOf(file, source) : source;
  }

  /** Returns nothing, so that a reader can report a value and give up on it in one statement. */
  error(place: Place, message: string): undefined {
    const isOneTooMany = this.errorCount >= MAX_ERRORS;
    this.#add(
      this.#errors,
      place,
      isOneTooMany ? `There are more than ${MAX_ERRORS} errors. Reading stops here.` : message,
    );
    if (isOneTooMany) throw this.toError();
  }

  warn(place: Place, message: string): undefined {
    this.#add(this.#warnings, place, message);
  }

  /** Throws at once, for an error after which further errors would be misleading or reading would take too long. */
  abort(place: Place, message: string): never {
    this.error(place, message);
    throw this.toError();
  }

  lineOf(place: Place): number {
    return this.#locate(place.offset).line;
  }

  get errorCount(): number {
    return this.#errors.size;
  }

  get warnings(): string[] {
    return inFileOrder(this.#warnings).map(formatDiagnostic);
  }

  toError(): ClusterfileError {
    return new ClusterfileError(inFileOrder(this.#errors));
  }

  #add(diagnostics: Map<string, Diagnostic>, place: Place, message: string): void {
    const { note = '', ...position } = this.#locate(place.offset);
    const diagnostic = { ...position, message: message + note };
    diagnostics.set(formatDiagnostic(diagnostic), diagnostic);
    if (++this.#findings === MAX_FINDINGS + 1)
      this.abort(place, `There are more than ${MAX_FINDINGS.toLocaleString('en')} mistakes. Reading stops here.`);
  }
}

function inFileOrder(diagnostics: ReadonlyMap<string, Diagnostic>): Diagnostic[] {
  const files = [...new Set([...diagnostics.values()].map(({ file }) => file))];
  return [...diagnostics.values()].sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
  );
}

function formatDiagnostic({ file, line, column, message }: Diagnostic): string {
  return `${file}:${line}:${column}: ${message}`;
}
