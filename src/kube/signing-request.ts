import { generateKeyPairSync, sign } from 'node:crypto';
import { BIT_STRING, der, INTEGER, SEQUENCE, SET, UTF8_STRING } from '../util/der.js';

/** Whom a client certificate stands for. Kubernetes reads the name from its CN, and the groups from its O. */
export interface Person {
  readonly name: string;
  readonly groups: readonly string[];
}

const ATTRIBUTES = 0xa0;
const COMMON_NAME = Buffer.from('0603550403', 'hex');
const ORGANISATION = Buffer.from('060355040a', 'hex');
const ECDSA_WITH_SHA256 = Buffer.from('06082a8648ce3d040302', 'hex');

/** A new private key, and a PKCS #10 request for it, both in PEM. Node has no call that makes such a request. */
export function createSigningRequest({ name, groups }: Person): { key: string; request: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const attribute = (id: Buffer, value: string): Buffer =>
    der(SET, der(SEQUENCE, id, der(UTF8_STRING, Buffer.from(value))));
  const subject = der(SEQUENCE, ...groups.map((group) => attribute(ORGANISATION, group)), attribute(COMMON_NAME, name));
  const version = der(INTEGER, Buffer.of(0));
  const body = der(SEQUENCE, version, subject, publicKey.export({ type: 'spki', format: 'der' }), der(ATTRIBUTES));
  const signature = der(BIT_STRING, Buffer.of(0), sign('sha256', body, privateKey));
  const lines = der(SEQUENCE, body, der(SEQUENCE, ECDSA_WITH_SHA256), signature)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    request: `-----BEGIN CERTIFICATE REQUEST-----\n${lines}-----END CERTIFICATE REQUEST-----\n`,
  };
}
