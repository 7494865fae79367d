import { createPrivateKey, sign, X509Certificate } from 'node:crypto';
import { BIT_STRING, der, elementsOf, SEQUENCE } from '../util/der.js';

/** From a path to its text. */
type Files = Readonly<Record<string, string>>;

const [UTC_TIME, GENERALIZED_TIME] = [0x17, 0x18];
/** In the signed part of a certificate, after its version, serial number, algorithm and issuer. */
const VALIDITY = 4;
/** sealos signs one certificate after another, so their ends differ a little. */
const TOLERANCE_MS = 24 * 3600 * 1000;
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/;
const IN_KUBECONFIG = /(?<=client-certificate-data: )\S+/;

/**
 * Signs again each of a master's certificates that ends before `expires`, with nothing changed but its end, which is
 * never after its CA's. Returns the files that change. Before 1.31, kubeadm cannot sign for more than a year.
 */
export function lengthenCertificates(files: Files, expires: number): Files {
  const authorities = Object.entries(files).flatMap(([path, key]) => {
    const certificate = path.endsWith('ca.key') ? files[path.replace(/key$/, 'crt')] : undefined;
    return certificate === undefined ? [] : { certificate: new X509Certificate(certificate), key };
  });
  const lengthen = (pem: string): string => {
    const leaf = new X509Certificate(pem);
    const authority = authorities.find(({ certificate }) => !leaf.ca && leaf.verify(certificate.publicKey));
    if (!authority) return pem;
    const end = Math.min(expires, Date.parse(authority.certificate.validTo));
    if (Date.parse(leaf.validTo) > end - TOLERANCE_MS) return pem;
    const longer = withEnd(leaf, end, authority.key);
    // It does not if the certificate names another hash than SHA-256.
    return longer.verify(authority.certificate.publicKey) ? longer.toString().trimEnd() : pem;
  };

  const changed = Object.entries(files).flatMap(([path, text]): [string, string][] => {
    const after = path.endsWith('.conf')
      ? text.replace(IN_KUBECONFIG, (data) => btoa(atob(data).replace(PEM, lengthen)))
      : text.replace(PEM, lengthen);
    return after === text ? [] : [[path, after]];
  });
  return Object.fromEntries(changed);
}

function withEnd({ raw }: X509Certificate, end: number, key: string): X509Certificate {
  const [signed = raw, algorithm = raw] = elementsOf(raw);
  const fields = elementsOf(signed).map((field, index) =>
    index === VALIDITY ? der(SEQUENCE, ...elementsOf(field).slice(0, 1), encodeTime(end)) : field,
  );
  const body = der(SEQUENCE, ...fields);
  const signature = der(BIT_STRING, Buffer.of(0), sign('sha256', body, createPrivateKey(key)));
  return new X509Certificate(der(SEQUENCE, body, algorithm, signature));
}

/** RFC 5280 has a year of two digits until 2049. */
function encodeTime(time: number): Buffer {
  const text = new Date(time).toISOString().replace(/[-:T]|\.\d+/g, '');
  return text < '2050' ? der(UTC_TIME, Buffer.from(text.slice(2))) : der(GENERALIZED_TIME, Buffer.from(text));
}
