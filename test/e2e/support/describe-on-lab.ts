import { labProblem } from '../../../tools/lab/requirements.js';
import { describeUnless } from '../../describe-unless.js';

export function describeOnLab(name: string, suite: () => void): void {
  describeUnless(labProblem(), name, suite);
}
