// What the engine asks of a GPU, as src/backend/webgpu/records.h has it.

export interface BufferRecord {
  id: number;
  bytes: number;
  /** The engine supplies its contents. */
  isConstant: boolean;
}

export interface DispatchRecord {
  code: string;
  uniforms: number[];
  bindings: (BufferRecord & { isWritten: boolean })[];
  grid: [number, number];
}

/** A copy between the start of a buffer and the engine's memory. */
export interface TransferRecord {
  buffer: BufferRecord;
  address: number;
  bytes: number;
}

export interface BatchRecord {
  uploads: TransferRecord[];
  dispatches: DispatchRecord[];
  readbacks: TransferRecord[];
}

/** How an input or output stays on the device for one run. */
export interface Route {
  /** Among the model's inputs or outputs. */
  index: number;
  batch: number;
  /** Among the batch's uploads or readbacks. */
  transfer: number;
  offset: number;
  bytes: number;
  /** If not, the transfer still happens, for another output that lies in it. */
  replacesTransfer: boolean;
}

export interface Routes {
  inputs: Route[];
  outputs: Route[];
}

/** What the engine must know of a device in order to plan for it. */
export interface GpuSettings {
  maxBufferBytes: number;
  float16: boolean;
}
