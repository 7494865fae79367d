import { definitions } from '../../src/cli/definitions.js';
import { sealosDefinitions } from '../../src/cli/sealos-definitions.js';

export const definedCommands = () =>
  [...definitions(), ...sealosDefinitions()].map(({ usage }) => usage.replace(/ [<[].*/, ''));
