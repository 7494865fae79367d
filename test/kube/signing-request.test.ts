import { createPublicKey } from 'node:crypto';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { createSigningRequest } from '../../src/kube/signing-request.js';

it.each([
  [{ name: 'alice', groups: [] }, 'CN=alice'],
  [
    { name: 'zoë@example.com', groups: ['a'.repeat(64), 'b'.repeat(64)] },
    `CN=zoë@example.com,O=${'b'.repeat(64)},O=${'a'.repeat(64)}`,
  ],
  [{ name: 'alice/O=admins', groups: ['dev,O=ops'] }, 'CN=alice/O=admins,O=dev\\,O=ops'],
])('makes a request that OpenSSL verifies, for %j', async (person, subject) => {
  const { key, request } = createSigningRequest(person);
  const flags = ['-verify', '-noout', '-subject', '-pubkey', '-nameopt', 'RFC2253,-esc_msb'];
  const { all } = await execa('openssl', ['req', ...flags], { input: request, all: true });
  expect(all).toContain('verify OK');
  expect(all.split('\n')).toContain(`subject=${subject}`);
  expect(all).toContain(createPublicKey(key).export({ type: 'spki', format: 'pem' }).toString().trim());
});
