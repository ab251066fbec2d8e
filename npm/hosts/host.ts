// What differs between browsers and Node. The folders beside this file have the same modules, and
// the build points '#host/' at one of them.

export type Post = (message: unknown, transfer?: Transferable[]) => void;

export interface WorkerListeners {
  message(message: unknown): void;
  /** The worker could not start, or has died. */
  error(description: string): void;
}

export interface WorkerHandle {
  post: Post;
  /** Whether the worker keeps a Node process from exiting. It does at first. */
  keepAlive(on: boolean): void;
  terminate(): void;
}
