/** From each path to its content in base64. */
export type FileContents = Readonly<Record<string, string>>;

/** Parses what `read_files` printed. */
export function parseContents(output: string): FileContents {
  return Object.fromEntries(
    [...output.matchAll(/^(\S*) (.+)$/gm)].map(([, content = '', path = '']) => [path, content]),
  );
}
