const BOM = '\uFEFF';

/** What a byte that is not valid in its encoding is decoded to. */
export const REPLACEMENT_CHARACTER = '\uFFFD';

/** UTF-8, unless a byte order mark says UTF-16. The mark is removed. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** Encodes `text` as `original` is encoded, with a byte order mark if that has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = encodingOf(original);
  const hasBom = encoding !== 'utf-8' || Buffer.from(BOM).equals(original.subarray(0, 3));
  const bytes = Buffer.from((hasBom ? BOM : '') + withoutBom(text), encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** A stored digest or copy of a file's text may include its byte order mark, as those of muster 0.1.0 do. */
export function withAndWithoutBom(text: string): string[] {
  return [text, BOM + text];
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}
