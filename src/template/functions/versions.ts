import semver, { type SemVer } from 'semver';
import { TemplateFault } from '../error.js';
import { fixed, type Functions, string } from './signature.js';

const VERSION = /^v?\d+(\.\d+){0,2}(-[\dA-Za-z.-]+)?(\+[\dA-Za-z.-]+)?$/;
const CONDITION = /^(!=|[<>]=?|=[<>]?|~>?|\^|)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-[\w.-]+)?(?:\+[\w.-]+)?$/;
const OPERATOR_ALIASES: Readonly<Record<string, string>> = { '=>': '>=', '=<': '<=', '!=': '=' };
const MAX_LENGTH = 256;

export const versions: Functions = {
  semverCompare: fixed([string, string], (constraint, text) => {
    const version = VERSION.test(text) ? semver.coerce(text, { includePrerelease: true }) : null;
    if (version === null) throw new TemplateFault('The second argument is not a version.');
    if (constraint.length > MAX_LENGTH) throw badConstraint();
    // Nothing is skipped, so that a mistake shows whichever version is given.
    const verdicts = constraint.split('||').map((all) => conditionsOf(all).map((one) => meets(version, one)));
    return verdicts.some((all) => all.every(Boolean));
  }),
};

function conditionsOf(constraint: string): string[] {
  const spelledOut = constraint.replace(/(\S+) +- +(\S+)/g, '>=$1 <=$2').replace(/([<>=~^]) +/g, '$1');
  return spelledOut.trim().split(/[\s,]+/);
}

/** Unlike npm, Sprig has `!=`, and lets a condition with a prerelease, such as `>=1.27-0`, admit those of any version. */
function meets(version: SemVer, condition: string): boolean {
  const [, operator = '', release, prerelease = ''] = CONDITION.exec(condition) ?? [];
  if (release === undefined) throw badConstraint();
  const isExact = /^\d+\.\d+\.\d+$/.test(release);
  // Sprig's answers to these follow no rule: to it, no version is `<=*`, and 1.27.3 is `!=1.27-0`.
  if ((operator && !/^\d/.test(release)) || (operator === '!=' && !isExact && prerelease)) throw badConstraint();

  const range = (OPERATOR_ALIASES[operator] ?? operator) + release + (isExact ? prerelease : '');
  const isWithin = semver.satisfies(version, range, { includePrerelease: prerelease !== '' });
  if (operator !== '!=') return isWithin;
  return !isWithin && (isExact || version.prerelease.length === 0);
}

function badConstraint(): TemplateFault {
  return new TemplateFault('The first argument is not a version constraint.');
}
