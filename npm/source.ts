// Turns any source of a model into bytes that are ours to keep or transfer.
import { readLocation } from '#host/io.js';

import { classOf } from './checks.js';
import { invalidInput, messageOf, OcellusError } from './errors.js';
import type { LoadOptions, ModelSource } from './types.js';

type ReadOptions = Pick<LoadOptions, 'signal' | 'onProgress'>;
type Bytes = Uint8Array<ArrayBuffer>;

/** As the engine's kMaxAllocation. */
const MAX_FILE_BYTES = 2 ** 31 - 4096;

/** It has the code that Node's `readFile` uses for the same limit. */
function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw Object.assign(new Error(), { code: 'ERR_FS_FILE_TOO_LARGE' });
}

const isLocation = (source: unknown): source is string | URL => typeof source === 'string' || classOf(source) === 'URL';

/** The URL or path of a source that has a folder. */
export function locationOf(source: ModelSource): string | undefined {
  const location = isLocation(source) ? String(source) : (source as Partial<Response>).url;
  return !location || /^(data|blob):/i.test(location) ? undefined : location;
}

/** For messages; empty for a source that has no name. */
export function nameOfSource(source: ModelSource): string {
  const { url, name } = source as Partial<Response & File>;
  const full = isLocation(source) ? String(source) : (url ?? name ?? '');
  return full.startsWith('data:') ? 'the data URL' : full;
}

async function readResponse(response: Response, { signal, onProgress }: ReadOptions): Promise<Bytes> {
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  // The stated length of a compressed response is not that of its content.
  const total =
    (!response.headers.has('content-encoding') && Number(response.headers.get('content-length'))) || undefined;
  // The first chunk is refused if the total is too large, which also ends the download.
  const isPlain = total && total <= MAX_FILE_BYTES && !signal && !onProgress;
  if (!response.body || isPlain) return new Uint8Array(await response.arrayBuffer());
  const chunks: Bytes[] = [];
  let loaded = 0;
  const write = (chunk: Bytes): void => {
    chunks.push(chunk);
    loaded += chunk.length;
    checkSize(Math.max(loaded, total ?? 0));
    onProgress?.(total && loaded <= total ? { loaded, total } : { loaded });
  };
  await response.body.pipeTo(new WritableStream({ write }), { signal });
  const bytes = new Uint8Array(loaded);
  chunks.reduce((offset, chunk) => (bytes.set(chunk, offset), offset + chunk.length), 0);
  return bytes;
}

async function read(source: ModelSource, { signal }: ReadOptions): Promise<Bytes | Response> {
  if (isLocation(source)) return readLocation(source, signal);
  const { byteLength, size } = Object(source) as Partial<ArrayBuffer & Blob>;
  checkSize(byteLength ?? size ?? 0);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  const type = classOf(source);
  if (type.endsWith('ArrayBuffer')) return new Uint8Array(source as ArrayBuffer).slice();
  if (type === 'Blob' || type === 'File') return new Uint8Array(await (source as Blob).arrayBuffer());
  if (type === 'Response') return source as Response;
  return invalidInput(
    `a model must be a URL, a path, a Response, a Blob or bytes, not ${type === 'Promise' ? 'a Promise; await it first' : type}`,
  );
}

export async function readSource(source: ModelSource, options: ReadOptions = {}): Promise<Bytes> {
  try {
    const result = await read(source, options);
    if (!ArrayBuffer.isView(result)) return await readResponse(result, options);
    options.onProgress?.({ loaded: result.length, total: result.length });
    return result;
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof OcellusError) throw error;
    const name = nameOfSource(source) || 'the model';
    if ((error as { code?: string } | undefined)?.code === 'ERR_FS_FILE_TOO_LARGE')
      throw new OcellusError('LIMIT_EXCEEDED', `${name} is over the limit of 2 GiB for one file`);
    throw new OcellusError('LOAD_FAILED', `could not read ${name}: ${messageOf(error)}`, { cause: error });
  }
}
