export type Format = 'onnx' | 'tflite' | 'mnn';
export type Backend = 'cpu' | 'webgpu';

export type Values = Float32Array | Int32Array | BigInt64Array | Uint8Array | Int8Array;
export type Inputs = Record<string, { data: Values; shape: number[]; dtype?: string }>;
export type Outputs = Record<string, Values>;

/** Where a model file is: a path within one of the folders that the set-up provides. */
export interface ModelFile {
  folder: string;
  path: string;
  /** In the folder 'written': what the file holds. */
  graph?(): import('../scripts/onnx-writer.mjs').Graph;
}

/** One row of the suite. */
export interface Network {
  name: string;
  group: string;
  files: Partial<Record<Format, ModelFile>>;
  /** The same values on every call. */
  inputs(format: Format, host: Host): Inputs | Promise<Inputs>;
  /** The relative error allowed against the peer, if not that of float32. */
  tolerance?: number;
  /** Where rounding makes engines differ widely: a check against stored outputs, in place of the peer's. */
  check?(outputs: Outputs, host: Host): Promise<number>;
  /** The sizes that an .onnx file leaves open, which graph capture must know. */
  openSizes?: Record<string, number>;
}

/** A loaded model. */
export interface Runner {
  /** What is timed: typed arrays in, new typed arrays out. */
  run(inputs: Inputs): Promise<Outputs>;
  profile?(inputs: Inputs): Promise<Step[]>;
  /** Why it may be slower than it could be. */
  notes?: readonly string[];
  dispose(): Promise<void>;
}

export interface Engine {
  name: string;
  /** Set when the engine cannot use the threads asked for. It then only checks outputs, and is not timed. */
  limitation?: string;
  load(bytes: Uint8Array, network?: Network): Promise<Runner>;
}

/** What differs between a page and a Node process. */
export interface Host {
  /** A .gz file is unpacked, as a page gets it from the server. */
  read(file: ModelFile): Promise<Uint8Array>;
  /** `suffix` names another entry, as in dist/. */
  importOcellus(suffix?: string): Promise<any>;
  importOpenCv(): Promise<any>;
  /** Readies the globals for one start of LiteRT.js, and gives the location of its wasm folder. */
  prepareLiteRt(): string;
  progress(message: string): void;
}

/** The work for one fresh page or process. */
export interface Job {
  suite: 'networks' | 'further' | 'primitives' | 'start' | 'interfaces' | 'images';
  backend: Backend;
  /** Those of the suite's cases to run. */
  names: string[];
  threads: number;
  rounds: number;
  /** Profile Ocellus, and leave out the peers. */
  profile: boolean;
  /** In the suite 'start', who starts, on the one network. */
  starter?: Starter;
}

export type Starter = 'Ocellus' | 'Ocellus in a worker' | 'LiteRT.js' | 'onnxruntime-web';

export interface Start {
  /** From the import to the first result. */
  ms: number;
  /** Of the wasm memories in the calling thread, after a few more runs. They never shrink. */
  bytes: number;
}

export interface StartResults {
  networks: { name: string; group: string; starts: Partial<Record<Starter, Start>> }[];
}

export interface InterfaceResults {
  calls: { name: string; way: string; plainMs: number; ms: number }[];
}

export interface Step {
  nodes: readonly unknown[];
  kernel: string;
  ms: number;
}

/** One engine on one file. */
export interface Timing {
  engine: string;
  format: Format;
  /** The median. Absent where the engine was not timed. */
  ms?: number;
  /** On the GPU: the load and the first run, by an engine that has started and has no shaders yet. */
  coldMs?: number;
  notes?: readonly string[];
  /** For Ocellus only: the error of the output that is furthest from the peer's, and the profile. */
  error?: number;
  steps?: Step[];
}

export interface NetworkResult {
  name: string;
  group: string;
  ours: Timing[];
  peers: Timing[];
  failure?: string;
}

export interface NetworkResults {
  networks: NetworkResult[];
}

export type JobResult<Results = unknown> = Results & {
  /** The browser or Node, with its version. */
  runtime: string;
  backend: Backend;
  threads: number;
};

export interface Frame {
  data: Uint8Array<ArrayBuffer>;
  width: number;
  height: number;
  format: 'RGBA' | 'NV12';
}

/** From a frame to a square tensor. */
export interface FrameCase {
  name: string;
  /** A VideoFrame holds NV12. */
  source: Frame['format'] | 'VideoFrame';
  width: number;
  height: number;
  side: number;
  fit: 'stretch' | 'contain';
}

/** Whole rows of a tensor. */
export interface Box {
  top: number;
  width: number;
  height: number;
}

/** One way to do a FrameCase. */
export interface Route {
  name: string;
  /** The levels by which it may differ from Ocellus. */
  tolerance: number;
  /** What is timed. It fills the same array each time. */
  run: () => Promise<Float32Array>;
  dispose?(): void;
}

export interface FrameResult {
  name: string;
  /** Ocellus's median. */
  ms: number;
  peers: { name: string; ms: number }[];
  failure?: string;
}

export interface Cell {
  table: string;
  row: string;
  column: string;
}

/** A call of `preprocess` with a source's `format` and `options`, or of an ImageProcess with the parameters `process`. */
export interface Path extends Cell {
  name: string;
  format?: string;
  options?: object;
  process?: object;
}

export interface PathResult extends Cell {
  /** The median for each pixel of the result. */
  ns: number;
}

export interface ImageResults {
  frames: FrameResult[];
  paths: PathResult[];
}
