import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lengthenCertificates } from '../../src/host/lengthen-certificates.js';
import { scratch } from '../state/fixtures.js';

const inYears = (years: number) => Math.floor((Date.now() + years * 365 * 86_400_000) / 1000) * 1000;
const endOf = (pem: string) => Date.parse(new X509Certificate(pem).validTo);

describe.each(['rsa:2048', 'ec -pkeyopt ec_paramgen_curve:P-256'])('a certificate from a CA of %s', (algorithm) => {
  function makePki(caDays: number) {
    const cwd = scratch();
    const openssl = (line: string) =>
      execFileSync('openssl', line.split(' '), { cwd, encoding: 'utf8', stdio: 'pipe' });
    const request = `req -x509 -newkey ${algorithm} -nodes`;
    openssl(`${request} -subj /CN=ca -days ${caDays} -keyout ca.key -out ca.crt`);
    const extensions = '-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:api.example';
    openssl(`${request} -subj /CN=api -days 365 -CA ca.crt -CAkey ca.key ${extensions} -keyout api.key -out api.crt`);
    const files = Object.fromEntries(
      ['ca.crt', 'ca.key', 'api.crt'].map((name) => [name, readFileSync(join(cwd, name), 'utf8')]),
    );
    return { cwd, openssl, files };
  }

  it('lasts longer, in a file and in a kubeconfig, and is otherwise the same', () => {
    const { cwd, openssl, files } = makePki(36_500);
    const expires = inYears(99);
    const conf = `user:\n  client-certificate-data: ${btoa(files['api.crt'])}\n  client-key-data: a2V5\n`;
    const changed = lengthenCertificates({ ...files, 'admin.conf': conf }, expires);
    expect(Object.keys(changed)).toEqual(['api.crt', 'admin.conf']);
    expect(endOf(changed['api.crt'])).toBe(expires);
    expect(endOf(atob(/certificate-data: (\S+)\n {2}client-key-data: a2V5\n$/.exec(changed['admin.conf'])[1]))).toBe(
      expires,
    );

    writeFileSync(join(cwd, 'long.crt'), changed['api.crt']);
    expect(openssl('verify -CAfile ca.crt -verify_hostname api.example long.crt')).toContain('OK');
    const rest = (name: string) => openssl(`x509 -in ${name} -noout -subject -serial -startdate -pubkey`);
    expect(rest('long.crt')).toBe(rest('api.crt'));
    expect(lengthenCertificates({ ...files, ...changed }, expires)).toEqual({});
  });

  it('ends with its CA at the latest, and stays as it is without the key of that', () => {
    const { files } = makePki(3650);
    expect(endOf(lengthenCertificates(files, inYears(99))['api.crt'])).toBe(endOf(files['ca.crt']));
    const { 'ca.key': key, ...withoutKey } = files;
    expect(lengthenCertificates(withoutKey, inYears(99))).toEqual({});
  });
});
