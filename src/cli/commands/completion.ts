import { OperatorError } from '../../model/problem.js';
import { defineCommand } from '../command.js';

/** Each script only calls `muster __complete`, so an installed one stays correct after an update. */
const SCRIPTS = new Map([
  [
    'bash',
    `_muster() { mapfile -t COMPREPLY < <(muster __complete "\${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _muster muster`,
  ],
  [
    'zsh',
    `#compdef muster
_muster() {
  local -a found=(\${(f)"$(muster __complete "\${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _muster ]]; then _muster; else compdef _muster muster; fi`,
  ],
  [
    'fish',
    `function __muster_complete
    set -l typed (commandline -ct)
    set -l found (muster __complete (commandline -opc)[2..] "$typed")
    if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$typed"; end
end
complete -c muster -f -a '(__muster_complete)'`,
  ],
]);

export const completionCommand = defineCommand({
  usage: 'completion <shell>',
  summary: 'print the completion script for bash, zsh or fish',
  flags: {},
  examples: ['completion bash > /etc/bash_completion.d/muster', 'completion fish | source'],
  run({ args: [shell], terminal }) {
    const script = SCRIPTS.get(shell);
    if (script === undefined) {
      throw new OperatorError({
        code: 'bad-input',
        message: `There is no completion for ${shell}.`,
        next: 'Name bash, zsh or fish.',
      });
    }
    terminal.show({ script }, (result) => result.script);
    return Promise.resolve('done');
  },
});
