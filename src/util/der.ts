export const [INTEGER, BIT_STRING, UTF8_STRING, SEQUENCE, SET] = [0x02, 0x03, 0x0c, 0x30, 0x31];

/** One element of ASN.1's DER encoding. */
export function der(tag: number, ...parts: readonly Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const digits: number[] = [];
  for (let rest = content.length; rest > 0; rest >>= 8) digits.unshift(rest & 0xff);
  const length = content.length < 0x80 ? [content.length] : [0x80 | digits.length, ...digits];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}

/** The elements inside a sequence, each with its tag and length. */
export function elementsOf(sequence: Buffer): Buffer[] {
  const elements: Buffer[] = [];
  for (let at = measure(sequence, 0).start; at < sequence.length;) {
    const { end } = measure(sequence, at);
    elements.push(sequence.subarray(at, end));
    at = end;
  }
  return elements;
}

/** Where the content of the element at `at` starts and ends. */
function measure(bytes: Buffer, at: number): { start: number; end: number } {
  const first = bytes.readUInt8(at + 1);
  const digits = first < 0x80 ? 0 : first & 0x7f;
  const start = at + 2 + digits;
  return { start, end: start + (digits === 0 ? first : bytes.readUIntBE(at + 2, digits)) };
}
