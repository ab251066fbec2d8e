// The newest frame of a video element or a camera track, each time that one is asked for.
import { classOf } from './checks.js';
import { invalidInput, messageOf, OcellusError } from './errors.js';

export interface FrameSource {
  /** Undefined at the end, and after `close`. The frame is the caller's to close. */
  next(): Promise<VideoFrame | undefined>;
  close(): void;
}

declare const MediaStreamTrackProcessor: new (init: { track: MediaStreamTrack; maxBufferSize: number }) => {
  readable: ReadableStream<VideoFrame>;
};

const POLL_MS = 200;

/** Undefined while the video has no picture, which may last a little beyond its 'loadeddata' event. */
function currentFrame(video: HTMLVideoElement): VideoFrame | undefined {
  try {
    return new VideoFrame(video);
  } catch (cause) {
    if ((cause as DOMException).name === 'InvalidStateError') return undefined;
    throw new OcellusError('INVALID_INPUT', `could not read the video: ${messageOf(cause)}`, { cause });
  }
}

function framesOfElement(video: HTMLVideoElement): FrameSource {
  const listening = new AbortController();
  let fresh = true;
  let wake = (): void => undefined;
  const onFrame = (): void => {
    fresh = true;
    request = video.requestVideoFrameCallback(onFrame);
    wake();
  };
  let request = video.requestVideoFrameCallback(onFrame);
  for (const type of ['loadeddata', 'seeked', 'ended', 'error'])
    video.addEventListener(type, () => wake(), { signal: listening.signal });
  // No event tells that a script has stopped a camera's track.
  const poll = setInterval(() => wake(), POLL_MS);
  return {
    async next() {
      while (!listening.signal.aborted) {
        if (video.error) invalidInput(`the video failed: ${video.error.message}`);
        const frame = fresh ? currentFrame(video) : undefined;
        if (frame) {
          fresh = false;
          return frame;
        }
        if (video.ended || (video.srcObject as MediaStream | null)?.active === false) break;
        await new Promise<void>((resolve) => (wake = resolve));
      }
      return undefined;
    },
    close() {
      video.cancelVideoFrameCallback(request);
      clearInterval(poll);
      listening.abort();
      wake();
    },
  };
}

function framesOfTrack(track: MediaStreamTrack): FrameSource {
  if (track.kind !== 'video' || track.readyState === 'ended')
    invalidInput('the track must be a video track that has not ended');
  if (typeof MediaStreamTrackProcessor !== 'undefined') {
    // With room for one frame, the browser drops all but the newest.
    const reader = new MediaStreamTrackProcessor({ track, maxBufferSize: 1 }).readable.getReader();
    return { next: async () => (await reader.read()).value, close: () => void reader.cancel().catch(() => undefined) };
  }
  const video = Object.assign(document.createElement('video'), {
    muted: true,
    playsInline: true,
    srcObject: new MediaStream([track]),
  });
  const frames = framesOfElement(video);
  const playing = video.play().catch(() => frames.close());
  return {
    next: () => playing.then(() => frames.next()),
    close() {
      frames.close();
      (video as HTMLVideoElement).srcObject = null;
    },
  };
}

export function openFrames(source: unknown): FrameSource {
  const type = classOf(source);
  const isTrack = /MediaStreamTrack(Generator)?$/.test(type);
  if (type !== 'HTMLVideoElement' && type !== 'MediaStream' && !isTrack) {
    invalidInput(`a stream needs a video element, a MediaStream or a video track, not ${type}`);
  }
  if (typeof VideoFrame === 'undefined') {
    throw new OcellusError(
      'UNSUPPORTED',
      'this browser has no VideoFrame; call runImage(video) for each frame instead',
    );
  }
  if (type === 'HTMLVideoElement') return framesOfElement(source as HTMLVideoElement);
  const track = isTrack ? (source as MediaStreamTrack) : (source as MediaStream).getVideoTracks()[0];
  return framesOfTrack(track ?? invalidInput('the MediaStream has no video track'));
}

/** Visits frames one at a time. Each is closed when the next is asked for, or the loop is left. */
export async function* mapFrames<Result>(
  source: unknown,
  visit: (frame: VideoFrame) => Promise<Result>,
  signal?: AbortSignal,
): AsyncGenerator<Result, void> {
  signal?.throwIfAborted();
  const frames = openFrames(source);
  const close = (): void => frames.close();
  signal?.addEventListener('abort', close);
  try {
    for (let frame; (frame = await frames.next());) {
      try {
        yield await visit(frame);
      } finally {
        frame.close();
      }
    }
    signal?.throwIfAborted();
  } finally {
    signal?.removeEventListener('abort', close);
    close();
  }
}
