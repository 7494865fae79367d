import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { inNamespace } from '../network.js';
import { isInstalled } from '../requirements.js';

export interface Registry {
  /** `127.0.0.1:PORT`, in the registry's network namespace. */
  readonly host: string;
  /** For DOCKER_CONFIG: a folder whose config.json holds the login. */
  readonly dockerConfig: string;
  /** Copies a source in skopeo's notation, such as `oci:FOLDER`, and returns the image's reference. */
  push(source: string, name: string, ...flags: string[]): Promise<string>;
  stop(): Promise<void>;
}

export interface RegistryOptions {
  /** A network namespace, such as a lab's `site.operator`. */
  readonly namespace?: string;
  /** Any that is free, unless given. */
  readonly port?: number;
  readonly tls?: Readonly<{ certificate: string; key: string }>;
  /** Serve this folder of Docker Distribution's storage, in place of an empty one. */
  readonly storage?: string;
}

export const registryLogin = { username: 'pusher', password: 'secret:of the registry' };

export function registryProblem(): string | undefined {
  const missing = ['docker-registry', 'skopeo', 'openssl'].filter((program) => !isInstalled(program));
  return missing.length > 0 ? `Install the Debian packages ${missing.join(', ')}.` : undefined;
}

/** Starts Debian's docker-registry on loopback with its files in `folder`. It ends with this process at the latest. */
export async function startRegistry(
  folder: string,
  { namespace, port = 0, tls, storage }: RegistryOptions = {},
): Promise<Registry> {
  const at = (name: string) => join(folder, name);
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: storage ?? at('storage') } },
    http: { addr: `127.0.0.1:${port}`, tls },
    auth: { htpasswd: { realm: 'test', path: at('htpasswd') } },
  };
  await mkdir(folder, { recursive: true });
  // The registry checks the hash on every request, so it has bcrypt's lowest cost.
  await writeFile(at('htpasswd'), `${registryLogin.username}:${hashSync(registryLogin.password, 4)}\n`);
  await writeFile(at('registry.yml'), stringify(config));

  const contained = [...(namespace === undefined ? [] : inNamespace(namespace)), 'setpriv', '--pdeathsig', 'KILL'];
  const server = execa({ reject: false })`${contained} docker-registry serve ${at('registry.yml')}`;
  const host = await new Promise<string>((resolve, reject) => {
    server.stderr.on('data', (chunk) => {
      const address = /listening on (127\.0\.0\.1:\d+)/.exec(String(chunk))?.[1];
      if (address !== undefined) resolve(address);
    });
    void server.then(({ stderr }) => reject(new Error(`docker-registry ended: ${stderr}`)));
  });
  const auth = btoa(`${registryLogin.username}:${registryLogin.password}`);
  await writeFile(at('config.json'), JSON.stringify({ auths: { [host]: { auth } } }));

  return {
    host,
    dockerConfig: folder,
    async push(source, name, ...flags) {
      const access = ['--dest-tls-verify=false', '--authfile', at('config.json')];
      await execa`${contained} skopeo --insecure-policy copy ${access} ${flags} ${source} docker://${host}/${name}`;
      return `${host}/${name}`;
    },
    async stop() {
      server.kill('SIGKILL');
      await server;
    },
  };
}
