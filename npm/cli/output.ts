// What the command prints.

export interface Report {
  /** For --json. */
  data: unknown;
  text: string;
}

/** Names and labels come from files, and must not steer the terminal. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** Columns that start with a digit in every row are aligned right. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const columns = (cells[0] ?? []).map((_, i) => ({
    width: cells.reduce((widest, row) => Math.max(widest, row[i]?.length ?? 0), 0),
    isNumeric: cells.every((row) => /^-?\d/.test(row[i] ?? '')),
  }));
  const line = (row: string[]): string =>
    columns.map(({ width, isNumeric }, i) => (isNumeric ? row[i]?.padStart(width) : row[i]?.padEnd(width))).join('  ');
  return cells.map((row) => `  ${line(row)}`.trimEnd()).join('\n');
}

export const typeOf = ({ dtype, shape }: { dtype: string; shape: readonly number[] }): string =>
  `${dtype}[${shape.map((size) => (size < 0 ? '?' : size)).join(', ')}]`;

/** What JSON has no number for becomes a string. */
export function toJson(data: unknown): string {
  return JSON.stringify(data, (_, value: unknown) => {
    if (ArrayBuffer.isView(value)) return Array.from(value as Float32Array);
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
  });
}

/** On one line of a terminal, which an empty text clears. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${printable(text).slice(0, process.stderr.columns - 1 || undefined)}`);
}
