import { randomBytes } from 'node:crypto';
import { DEFAULT_USER, type Login } from '../model/login.js';
import { quote } from '../model/shell.js';

/**
 * Prints SSH_CONNECTION and the marks, then runs a script that it reads from standard input, between two NULs.
 * Whatever sudo left unread is dropped, a script cut short is not run, and what follows is the script's own input.
 *
 * The login shell sees this in single quotes, so it avoids what csh and fish treat specially there: ! \ and newlines.
 */
const LOADER = [
  'export LC_ALL=C',
  'unset TMOUT',
  'printf "<%s>" "$1" >&2',
  'printf "%s<%s>" "$2" "$1"',
  'read -r -d "" && read -r -d "" && eval "$REPLY"',
].join('; ');

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/**
 * A command line that starts bash as root, and holds nothing of the script. The mark and the prompt do not occur in it
 * as they are printed, so a shell or a sudo that quotes the command line cannot be mistaken for them.
 */
export interface Launcher {
  readonly command: string;
  readonly usesSudo: boolean;
  /** Everything before this is login noise. */
  readonly mark: string;
  /** sudo prints this when it wants the password. */
  readonly prompt: string;
}

export function newLauncher({ user = DEFAULT_USER, password }: Login): Launcher {
  const nonce = randomBytes(12).toString('hex');
  const usesSudo = user !== 'root';
  const fitsOnOneLine = password !== undefined && !/[\0\r\n]/.test(password);
  // With -k a cached timestamp cannot hide a wrong password until the middle of a job.
  const sudo = fitsOnOneLine ? `sudo -S -k -p 'password%%${nonce}' -- ` : 'sudo -n -- ';
  return {
    // With -p, bash takes no functions, options or BASH_ENV from the environment.
    command: `exec ${usesSudo ? sudo : ''}bash --norc -p -c '${LOADER}' muster ${nonce} "$SSH_CONNECTION"`,
    usesSudo,
    mark: `<${nonce}>`,
    prompt: `password%${nonce}`,
  };
}

/** The first bytes to send to a launcher. */
export function payload(script: string): string {
  if (script.includes('\0')) throw new TypeError('A script cannot hold a NUL character');
  const environment = `unset BASH_ENV CDPATH; export HOME=~root PATH=${SYSTEM_PATH}\${PATH:+:$PATH}`;
  return `\0${environment}; cd 2>/dev/null || cd /; umask 022; unset REPLY; set --; ${script}\0`;
}

/** Prints the mark again however the script ends, which cuts off sudo's parting warnings. */
export function withClosingMark(script: string, mark: string): string {
  return `(eval ${quote(script)}); status=$?; printf ${quote(mark)}; printf ${quote(mark)} >&2; exit $status`;
}
