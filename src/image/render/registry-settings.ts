import { isIP } from 'node:net';
import { posix } from 'node:path';
import { hash } from 'bcryptjs';
import type { RegistrySettings } from '../../model/image.js';
import { imageError } from '../errors.js';
import type { FileTree } from '../file-tree.js';
import { fieldsOf, textOf } from '../json.js';
import { VirtualFolder } from '../virtual-folder.js';
import { parseImageYaml } from './parse-yaml.js';
import { readText } from './read-text.js';

const SETTINGS = 'etc/registry.yml';
const BCRYPT_COST = 10;

/** Reads a rendered rootfs's etc/registry.yml. What it leaves out has the value that sealos's images use. */
export async function registrySettings(rootfs: FileTree): Promise<RegistrySettings> {
  const text = await readText(new VirtualFolder(rootfs), SETTINGS);
  const fields = fieldsOf(parseImageYaml(text ?? '', `The image's ${SETTINGS}`)[0]?.toJS());
  const field = (name: string, fallback: string, isValid: (value: string) => boolean): string => {
    const value = textOf(fields[name]);
    if (value === undefined || isValid(value)) return value ?? fallback;
    const next = 'Check the env entries whose names start with "registry".';
    throw imageError('image-registry-settings', `The image's ${SETTINGS} has a ${name} that cannot be used.`, next);
  };

  const ip = field('ip', '', (value) => isIP(value) !== 0);
  return {
    domain: field('domain', 'sealos.hub', (value) => /^[a-z0-9][a-z0-9.-]*$/i.test(value)),
    port: Number(field('port', '5000', (value) => /^[1-9]\d*$/.test(value) && Number(value) < 65536)),
    username: field('username', 'admin', (value) => !/[:\s]/.test(value)),
    password: field('password', 'passw0rd', () => true),
    data: field('data', '/var/lib/registry', (value) => value.startsWith('/') && posix.normalize(value) !== '/'),
    ...(ip !== '' && { ip }),
  };
}

/** The content of the rootfs's etc/registry_htpasswd. Its salt is new each time. */
export async function htpasswdLine(login: Pick<RegistrySettings, 'username' | 'password'>): Promise<string> {
  return `${login.username}:${await hash(login.password, BCRYPT_COST)}\n`;
}
