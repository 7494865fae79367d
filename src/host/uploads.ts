import { type Runner, UPLOAD_MS } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import type { Archive } from './installer.js';

/** Where uploaded files wait until they are installed. It is `UPLOADS` in `common.sh`. */
export const UPLOAD_FOLDER = '/var/lib/muster/uploads';

/** The same for a new host's programs, `NEW_PROGRAMS`. From a /var of its own, they would have to be copied. */
export const NEW_PROGRAMS_FOLDER = '/usr/local/.muster-uploads';

export class Uploads {
  constructor(
    private readonly runner: Runner,
    readonly folder: string,
  ) {}

  /** From each file's name to its SHA-256 sum. */
  async list(): Promise<Map<string, string>> {
    const list = 'cd "$folder" 2> /dev/null || exit 0; sha256sum -- * /dev/null';
    const output = await this.runner.run('Comparing files', this.script(list), { timeoutMs: UPLOAD_MS });
    return new Map([...output.matchAll(/^(\w{64}) {2}(.+)$/gm)].map(([, sum = '', name = '']) => [name, sum]));
  }

  /** The file gets its name only when all of it has come. */
  async put(name: string, sha256: string, { bytes, content }: Archive): Promise<void> {
    const receive = `draft=$folder/.$name.draft
      trap 'rm -f "$draft"' EXIT
      mkdir -p "$folder" && sum=$(set -o pipefail && tee "$draft" | sha256sum) || exit
      [ "\${sum%% *}" = "$sha256" ] || fail "$name was damaged on its way."
      mv -f "$draft" "$folder/$name"`;
    const options = { stdin: content, stdinLength: bytes, timeoutMs: UPLOAD_MS };
    await this.runner.run(`Uploading ${name}`, this.script(receive, { name, sha256 }), options);
  }

  async clear(): Promise<void> {
    await this.runner.run('Deleting the uploaded files', this.script('rm -rf "$folder"'));
  }

  private script(text: string, values: ScriptVariables = {}): string {
    return script([], { ...values, folder: this.folder }, text);
  }
}
