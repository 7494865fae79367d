import { type Runner, UPLOAD_MS } from './exec/runner.js';
import { script } from './exec/script.js';
import type { Archive } from './installer.js';

/** Where uploaded files wait until they are installed. It is `UPLOADS` in `common.sh`. */
export const UPLOAD_FOLDER = '/var/lib/muster/uploads';

export class Uploads {
  constructor(private readonly runner: Runner) {}

  /** From each file's name to its SHA-256 sum. */
  async list(): Promise<Map<string, string>> {
    const list = 'cd "$UPLOADS" 2> /dev/null || exit 0; sha256sum -- * /dev/null';
    const output = await this.runner.run('Comparing files', script([], {}, list), { timeoutMs: UPLOAD_MS });
    return new Map([...output.matchAll(/^(\w{64}) {2}(.+)$/gm)].map(([, sum = '', name = '']) => [name, sum]));
  }

  /** The file gets its name only when all of it has come. */
  async put(name: string, sha256: string, { bytes, content }: Archive): Promise<void> {
    const receive = `draft=$UPLOADS/.$name.draft
      trap 'rm -f "$draft"' EXIT
      mkdir -p "$UPLOADS" && sum=$(set -o pipefail && tee "$draft" | sha256sum) || exit
      [ "\${sum%% *}" = "$sha256" ] || fail "$name was damaged on its way."
      mv -f "$draft" "$UPLOADS/$name"`;
    const options = { stdin: content, stdinLength: bytes, timeoutMs: UPLOAD_MS };
    await this.runner.run(`Uploading ${name}`, script([], { name, sha256 }, receive), options);
  }

  async clear(): Promise<void> {
    await this.runner.run('Deleting the uploaded files', script([], {}, 'rm -rf "$UPLOADS"'));
  }
}
