import { posix } from 'node:path';
import { shellQuote } from '../util/shell-quote.js';

/**
 * Writes standard input to `path`. The draft is root's alone until it is whole, and is hidden, since the kubelet
 * would start any other file in its manifests folder. A lost connection looks like the end of input, hence the count.
 */
export function uploadScript(path: string, bytes: number, mode: number): string {
  const folder = shellQuote(posix.dirname(path));
  return `set -e
mkdir -p -- ${folder}
draft=$(mktemp -- ${folder}/.muster.XXXXXXXX)
trap 'rm -f -- "$draft"' EXIT
dd of="$draft" bs=1M conv=fsync status=none
[ "$(wc -c <"$draft")" -eq ${bytes} ] || { echo 'the content was cut short' >&2; exit 1; }
chmod ${mode.toString(8)} -- "$draft"
mv -fT -- "$draft" ${shellQuote(path)}
trap - EXIT`;
}
