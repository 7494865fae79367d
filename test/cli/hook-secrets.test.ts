import { execa } from 'execa';
import { expect, it } from 'vitest';
import { redact, secretsIn } from '../../src/host/exec/redact.js';
import { Runner } from '../../src/host/exec/runner.js';
import { script } from '../../src/host/exec/script.js';
import { Installer } from '../../src/host/installer.js';

const HOOK = 'set -x; : login -p "$registryPassword" "$DB" "$data"; echo "said $registryPassword"; false';
const PASSWORDS = ['passw0rd', "it's pass w0rd", "pä's\\w0rd", 'pass*[w0rd'];
const envWith = (registryPassword: string) => ({ registryPassword, DB: 'hunter22', data: '/var/lib/registry' });

async function bash(text: string) {
  const { exitCode, stdout, stderr } = await execa('bash', { input: text, env: { LC_ALL: 'C' }, reject: false });
  return { code: exitCode, stdout, stderr };
}

/** Runs a job's body here, without systemd. */
class LocalRunner extends Runner {
  async job(what, body, _seconds, log, given) {
    await this.run(what, body, { log, given });
  }
}

it.each(PASSWORDS)("keeps the password %s out of a hook's log and its error", async (password) => {
  const installer = new Installer(new LocalRunner({ address: 'here', run: bash }));
  let log = '';
  const commands = { folder: '/', env: envWith(password), lines: [HOOK] };
  const { message } = await installer.run('The hook', commands, (text) => (log += text)).catch((error) => error);
  for (const text of [log, message]) {
    expect(text).toMatch(/login -p \S*\[redacted]\S* \[redacted] \/var\/lib\/registry/);
    expect(text).not.toMatch(/w0rd|hunter/);
  }
});

it.each(PASSWORDS)('redacts %s on the host for a clean hook, and keeps its exit code', async (password) => {
  const env = envWith(password);
  const values = { ...env, clean: HOOK, secrets: secretsIn(env) };
  const result = await bash(script(['image-hooks'], values, 'redacted_hook "$clean"'));
  expect(result).toEqual({ code: 1, stdout: 'said [redacted]', stderr: '' });
});

it('hides passwords that it was not told of, where their place gives them away', () => {
  expect(redact("+ registryPassword='a b'\nproxy http://ann:pw@proxy:3128/ failed")).toBe(
    '+ registryPassword=[redacted]\nproxy http://ann:[redacted]@proxy:3128/ failed',
  );
});
