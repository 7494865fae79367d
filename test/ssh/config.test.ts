import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { resolveLogin, SshConfig } from '../../src/ssh/config/resolve-login.js';
import { routeTo } from '../../src/ssh/config/route.js';

function configOf(files: Record<string, string>): SshConfig {
  const home = mkdtempSync(join(tmpdir(), 'muster-config-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, '.ssh'));
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(home, '.ssh', name), text.replaceAll('HOME', home));
  return new SshConfig({ HOME: home });
}

describe('~/.ssh/config', () => {
  it('comes after the login and before the default, and its first value wins', () => {
    const config = configOf({ config: 'Host m* !m9\n user=ops\nHost m1\n User late\n Port 2222\n HostName %h.lan\n' });
    expect(resolveLogin(config, 'm1', {})).toMatchObject({ user: 'ops', port: 2222, hostName: 'm1.lan' });
    expect(resolveLogin(config, 'm1', { user: 'me', port: 1 })).toMatchObject({ user: 'me', port: 1 });
    expect(resolveLogin(config, 'm9', {})).toMatchObject({ user: 'root', port: 22, hostName: 'm9' });
  });

  it('keeps an Include within its section, and refuses one without end', () => {
    const config = configOf({ config: 'Host a\n Include *.conf\n Port 2\n', 'x.conf': 'User in\nHost b\n Port 3\n' });
    expect(resolveLogin(config, 'a', {})).toMatchObject({ user: 'in', port: 2 });
    expect(resolveLogin(config, 'b', {})).toMatchObject({ user: 'root', port: 22 });
    expect(() => configOf({ config: 'Include config\n' })).toThrow('includes itself');
  });

  it('matches on the real name, and runs no command', () => {
    const config = configOf({
      config: 'HostName real\nMatch exec "touch HOME/ran"\n Port 1\nMatch host real\n Port 2\n',
    });
    expect([resolveLogin(config, 'a', {}).port, existsSync(join(config.home, 'ran'))]).toEqual([2, false]);
  });

  it('expands tokens, and lets no address become shell code', () => {
    const config = configOf({ config: 'IdentityFile ~/%r-%h\nProxyCommand via --to=%h:%p "a b" 100%%\n' });
    const expected = { keyFiles: [`${config.home}/root-m1`], proxyCommand: 'via --to=m1:22 "a b" 100%' };
    expect(routeTo(config, 'm1', {})).toMatchObject(expected);
    expect(routeTo(config, 'm1', { proxyJump: 'none' }).proxyCommand).toBeUndefined();
    expect(() => routeTo(config, 'm1;id', {})).toThrow('not safe');
  });

  it('does not send a jump host through itself', () => {
    const { via } = routeTo(configOf({ config: 'Host *\n ProxyJump me@gate:2\n' }), 'm1', { password: 'secret' });
    expect(via).toMatchObject({ address: 'gate', user: 'me', port: 2, via: undefined, login: { password: undefined } });
  });

  it('serves 20,000 hosts that each have a section', () => {
    const ports = Array.from({ length: 20_000 }, (_, index) => index + 1);
    const config = configOf({ config: ports.map((port) => `Host h${port}\n Port ${port}\n`).join('') });
    expect(ports.map((port) => resolveLogin(config, `h${port}`, {}).port)).toEqual(ports);
  });
});
