export type ErrorCode =
  | 'LOAD_FAILED'
  | 'INVALID_MODEL'
  | 'UNSUPPORTED'
  | 'INVALID_INPUT'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'BACKEND_UNAVAILABLE'
  | 'DISPOSED';

/** Every failure but an abort, which rejects with the signal's own reason. */
export class OcellusError extends Error {
  override readonly name = 'OcellusError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** @internal */
export function invalidInput(message: string): never {
  throw new OcellusError('INVALID_INPUT', message);
}

/** @internal */
export function messageOf(error: unknown): string {
  const { message, cause } = (error ?? {}) as Partial<Error>;
  // Node's fetch says why it failed only there.
  const reason = message === 'fetch failed' && (cause as Partial<Error> | undefined)?.message;
  return reason || String(message ?? error);
}
