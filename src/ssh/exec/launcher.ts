import { randomBytes } from 'node:crypto';
import { shellQuote } from '../../util/shell-quote.js';

/**
 * Runs a script that it reads from standard input, after its length between two NULs. Whatever sudo left unread is
 * dropped, a script cut short is not run, and what follows is the script's own input. Up to a delimiter, bash would
 * read one byte at a time.
 */
export const READ_SCRIPT = 'read -r -d "" && read -r -d "" && read -r -N "$REPLY" && eval "$REPLY"';

/**
 * Prints SSH_CONNECTION and the marks, then runs the script.
 *
 * The login shell sees this in single quotes, so it avoids what csh and fish treat specially there: ! \ and newlines.
 */
const LOADER = [
  'export LC_ALL=C',
  'unset TMOUT',
  'printf "<%s>" "$1" >&2',
  'printf "%s<%s>" "$2" "$1"',
  READ_SCRIPT,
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

/** Who has logged in, and what it takes for them to become root. */
export interface Account {
  readonly address: string;
  readonly user: string;
  readonly sudoPassword: string | undefined;
  /** sudoers has `requiretty`. */
  readonly needsTerminal: boolean;
}

export function newLauncher({ user, sudoPassword, needsTerminal }: Account): Launcher {
  const nonce = randomBytes(12).toString('hex');
  const usesSudo = user !== 'root';
  const fitsOnOneLine = sudoPassword !== undefined && !/[\0\r\n]/.test(sudoPassword);
  // With -k a cached timestamp cannot hide a wrong password until the middle of a job.
  const sudo = fitsOnOneLine ? `sudo -S -k -p "password%%${nonce}" -- ` : 'sudo -n -- ';
  // With -p, bash takes no functions, options or BASH_ENV from the environment.
  const start = (loader: string): string =>
    `exec ${usesSudo ? sudo : ''}bash --norc -p -c ${loader} muster ${nonce} "$SSH_CONNECTION"`;
  return {
    command: needsTerminal ? withTerminal(start('"$MUSTER_LOADER"')) : start(`'${LOADER}'`),
    usesSudo,
    mark: `<${nonce}>`,
    prompt: `password%${nonce}`,
  };
}

/**
 * sudo only asks that there be a controlling terminal, and script(1) makes one. The three streams are led around it,
 * since a terminal would echo the password, mangle bytes and merge the outputs.
 */
function withTerminal(command: string): string {
  const script = 'exec script -qec "$0" /dev/null 3<&0 4>&1 5>&2 </dev/null >/dev/null';
  const inner = `${command} <&3 >&4 2>&5 3<&- 4>&- 5>&-`;
  return `exec env SHELL=/bin/sh MUSTER_LOADER='${LOADER}' sh -c '${script}' '${inner}'`;
}

/** The first bytes to send to a launcher. */
export function payload(script: string): string {
  if (script.includes('\0')) throw new TypeError('A script cannot hold a NUL character');
  const environment = `unset BASH_ENV CDPATH; export HOME=~root PATH=${SYSTEM_PATH}\${PATH:+:$PATH}`;
  const text = `${environment}; cd 2>/dev/null || cd /; umask 022; unset REPLY; set --; ${script}`;
  return `\0${Buffer.byteLength(text)}\0${text}`;
}

/** Prints the mark again however the script ends, which cuts off sudo's parting warnings. */
export function withClosingMark(script: string, mark: string): string {
  return `(eval ${shellQuote(script)}); status=$?; printf ${shellQuote(mark)}; printf ${shellQuote(mark)} >&2; exit $status`;
}
