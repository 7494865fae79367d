import { isUtf8 } from 'node:buffer';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

export const BOM = '\uFEFF';

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

/** Latin-1 is the last resort because it keeps every byte, whichever legacy encoding the comments are in. */
export function detectEncoding(bytes: Buffer): Encoding {
  const [first, second] = bytes;
  if (bytes.length % 2 === 0) {
    if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf16le';
    if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf16be';
  }
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

/** A byte order mark stays in the text, so that `encode` gives the same bytes back. */
export function decode(bytes: Buffer, encoding: Encoding): string {
  return encoding === 'utf16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(encoding);
}

export function encode(text: string, encoding: Encoding): Buffer {
  return encoding === 'utf16be' ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, encoding);
}
