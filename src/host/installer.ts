import type { ImageFile, Variables } from '../model/image.js';
import { shellQuote } from '../util/shell-quote.js';
import { secretsIn } from './exec/redact.js';
import { type Log, type Runner, UPLOAD_MS } from './exec/runner.js';
import { exportLines, script, type ScriptVariables } from './exec/script.js';

export interface Archive {
  readonly bytes: number;
  readonly content: AsyncIterable<Uint8Array>;
}

/** Lines of bash, with the folder and the variables that they run in. */
export interface Commands {
  readonly folder: string;
  readonly env: Variables;
  readonly lines: readonly string[];
  /** It comes first in their PATH. */
  readonly programFolder?: string;
}

export interface Uninstall {
  /** All that the images put under /var/lib/sealos. */
  readonly dataFolder: string;
  readonly registryDomain: string;
  readonly registry: Commands;
  readonly software: Commands;
}

export interface RegistrySetup {
  readonly rootfs: string;
  readonly data: string;
  readonly port: number;
  readonly htpasswd: string;
}

export const HOOK_MS = 900_000;

/** sha256sum would escape a name with a line break or a backslash. */
export function hasCheckableSum<File extends ImageFile>(file: File): file is File & { readonly sha256: string } {
  return file.sha256 !== undefined && !/[\n\\]/.test(file.path);
}

/** Puts cluster images on a host, and runs their scripts. */
export class Installer {
  constructor(private readonly runner: Runner) {}

  /** The paths of the files that are already in the folder with the right checksum. */
  async findPresent(folder: string, files: readonly ImageFile[]): Promise<Set<string>> {
    const plain = files.filter(hasCheckableSum);
    const stdin = plain.map(({ sha256, path }) => `${sha256}  ./${path}\n`).join('');
    const check = 'cd "$folder" 2> /dev/null || exit 0; sha256sum --check 2> /dev/null; exit 0';
    const output = await this.runner.run('Comparing files', script([], { folder }, check), {
      stdin,
      timeoutMs: UPLOAD_MS,
    });
    return new Set([...output.matchAll(/^\.\/(.*): OK$/gm)].map(([, path = '']) => path));
  }

  /** The version of the kubeadm in a root file system, if it has one. */
  async readVersion(rootfs: string): Promise<string | undefined> {
    const ask = '[ ! -x "$rootfs/bin/kubeadm" ] || "$rootfs/bin/kubeadm" version -o short';
    return (await this.runner.run('Inspection', script([], { rootfs }, ask))).trim() || undefined;
  }

  /** Rendered files hold the registry's password, so `privateFolder`, which is above `folder`, is only root's. */
  async unpack(folder: string, privateFolder: string, { bytes, content }: Archive): Promise<void> {
    const unpack = 'mkdir -p "$folder" && chmod 700 "$private" && tar --extract --no-same-owner --directory "$folder"';
    const options = { stdin: content, stdinLength: bytes, timeoutMs: UPLOAD_MS };
    await this.runner.run('An upload', script([], { folder, private: privateFolder }, unpack), options);
  }

  async run(what: string, commands: Commands, log: Log): Promise<void> {
    await this.runner.job(what, toBash(commands), HOOK_MS, log, commands.env);
  }

  /**
   * Stores the uninstall script on the host, so that it matches the installed images even if the Clusterfile changes.
   */
  async keepUninstall(uninstall: Uninstall, { replaces }: { readonly replaces: boolean }): Promise<void> {
    const values = { text: uninstallScript(uninstall), replaces };
    await this.runner.run('Saving the clean hooks', script(['image-hooks'], values, 'keep_uninstall'));
  }

  check(check: Commands, log: Log): Promise<void> {
    return this.hook("The image's check", 'check_until_installed', { check: toBash(check) }, check.env, log);
  }

  install(init: Commands, log: Log): Promise<void> {
    return this.hook("The image's init", 'install_once', { init: toBash(init) }, init.env, log);
  }

  startRegistry(registry: RegistrySetup, init: Commands, log: Log): Promise<void> {
    const given = { ...init.env, htpasswd: registry.htpasswd };
    return this.hook('Starting the registry', 'start_registry', { ...registry, init: toBash(init) }, given, log);
  }

  private async hook(what: string, call: string, values: ScriptVariables, given: Variables, log: Log): Promise<void> {
    await this.runner.job(what, script(['image-hooks'], values, call), HOOK_MS, log, given);
  }
}

/**
 * `wipe.sh` runs it. Each clean hook runs only if a marker on the host, or `begun`, says that its init hook has run.
 */
export function uninstallScript(
  { dataFolder, registryDomain, registry, software }: Uninstall,
  begun: readonly string[] = [],
): string {
  const values = {
    data_folder: dataFolder,
    registry_domain: registryDomain,
    clean_registry: toBash(registry),
    clean: toBash(software),
    begun: begun.join(' '),
    secrets: [...new Set([...secretsIn(registry.env), ...secretsIn(software.env)])],
  };
  return script(['image-hooks'], values, 'uninstall');
}

/** Runs each line in its own shell, and stops at the first that fails. */
function toBash({ folder, env, lines, programFolder }: Commands): string {
  return [
    `cd ${shellQuote(folder)} || exit`,
    ...exportLines(env),
    ...(programFolder === undefined ? [] : [`PATH=${shellQuote(programFolder)}:$PATH`]),
    // Read from a pipe, a line stays out of the process list.
    ...lines.map((line) => `bash <(printf '%s\\n' ${shellQuote(line)}) || exit`),
  ].join('\n');
}
