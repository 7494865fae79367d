import { commandName } from '../../src/cli/command.js';
import { COMMANDS, SEALOS_COMMANDS } from '../../src/cli/commands/index.js';

export const definedCommands = () =>
  [...COMMANDS, ...SEALOS_COMMANDS].flatMap((entry) => ('commands' in entry ? entry.commands : entry)).map(commandName);
