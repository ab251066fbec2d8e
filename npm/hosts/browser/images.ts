// The image objects of browsers. What goes wrong here is thrown as the reason alone; the caller names the source.
import { classOf } from '../../checks.js';
import { takeFrameBytes } from '../../image/frame-bytes.js';
import { isYuv, yuvMatrixOf, type Picture, type Pixels, type Reading } from '../../image/pixels.js';

const RGB_FRAME_FORMATS: readonly unknown[] = ['RGBA', 'RGBX', 'BGRA', 'BGRX'];

let spareContext: OffscreenCanvasRenderingContext2D | undefined;

function checkSize(width: number, height: number): void {
  if (!width || !height) throw new Error('it has no pixels: it is empty, closed or transferred');
}

/** Draws at full size, because each browser scales in its own way. */
function draw(image: CanvasImageSource, width: number, height: number): Pixels {
  checkSize(width, height);
  const context = spareContext ?? new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('the browser gave no canvas to draw it on');
  // An image from another origin taints a canvas for good, so only one that worked is kept.
  spareContext = undefined;
  const { canvas } = context;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.globalCompositeOperation = 'copy';
  context.drawImage(image, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  spareContext = context;
  return { data, width, height, format: 'RGBA' };
}

/** A copy that stays wherever the browser keeps the image, with the colours that a canvas would leave. */
async function snapshot(image: ImageBitmapSource, options?: ImageBitmapOptions): Promise<Picture> {
  const bitmap = await createImageBitmap(image, { ...options, premultiplyAlpha: 'premultiply' });
  // This throws for an image from another origin, as sending it to a worker would later.
  return { drawable: structuredClone(bitmap, { transfer: [bitmap] }) };
}

/** Whether the engine knows the frame's planes. */
function hasKnownPlanes({ format, colorSpace }: VideoFrame): boolean {
  return isYuv(format) ? yuvMatrixOf(colorSpace) !== undefined : RGB_FRAME_FORMATS.includes(format);
}

/** Closes the frame. */
async function consumeFrame(
  frame: VideoFrame & { rotation?: number; flip?: boolean },
  { colorConversion }: Reading,
): Promise<Pixels> {
  try {
    const { displayWidth, displayHeight, visibleRect, colorSpace, rotation, flip } = frame;
    if (colorConversion === 'browser' || !visibleRect || !hasKnownPlanes(frame))
      return draw(frame, displayWidth, displayHeight);
    // Not into the engine's memory, which could grow and so detach while the copy is under way.
    // By default this copies the visible rectangle, with dense planes that follow each other.
    const data = takeFrameBytes(frame.allocationSize());
    await frame.copyTo(data);
    return {
      data,
      width: visibleRect.width,
      height: visibleRect.height,
      format: frame.format as Pixels['format'],
      matrix: yuvMatrixOf(colorSpace),
      fullRange: colorSpace.fullRange ?? false,
      rotation,
      flip,
      shownSize: { width: displayWidth, height: displayHeight },
    };
  } finally {
    frame.close();
  }
}

const takeFrame = (frame: VideoFrame, reading: Reading): Picture | Promise<Picture> =>
  reading.asDrawable ? { drawable: frame } : consumeFrame(frame, reading);

function readFrame(frame: VideoFrame, reading: Reading): Picture | Promise<Picture> {
  if (!frame.codedWidth) throw new Error('it is closed');
  return takeFrame(frame.clone(), reading);
}

function readVideo(video: HTMLVideoElement, reading: Reading): Picture | Promise<Picture> {
  if (video.readyState < video.HAVE_CURRENT_DATA || !video.videoWidth) {
    throw new Error(`it has no frame yet; wait for its 'loadeddata' event`);
  }
  if (typeof VideoFrame === 'undefined') return draw(video, video.videoWidth, video.videoHeight);
  return takeFrame(new VideoFrame(video), reading);
}

function readImageElement(image: HTMLImageElement, { asDrawable }: Reading): Picture | Promise<Picture> {
  const drawLoaded = (): Picture | Promise<Picture> => {
    const { naturalWidth: width, naturalHeight: height } = image;
    if (!width) throw new Error('it has no source, or its source failed to load');
    return asDrawable ? snapshot(image, { resizeWidth: width, resizeHeight: height }) : draw(image, width, height);
  };
  return image.complete ? drawLoaded() : image.decode().then(drawLoaded);
}

export async function decodeImage(file: Uint8Array<ArrayBuffer> | Blob, { asDrawable }: Reading): Promise<Picture> {
  const blob = ArrayBuffer.isView(file) ? new Blob([file]) : file;
  if (asDrawable) return snapshot(blob);
  const bitmap = await createImageBitmap(blob);
  try {
    return draw(bitmap, bitmap.width, bitmap.height);
  } finally {
    bitmap.close();
  }
}

/** Undefined for anything that is not one of the browser's own kinds. */
export function readHostImage(source: unknown, reading: Reading): Picture | Promise<Picture> | undefined {
  switch (classOf(source)) {
    case 'VideoFrame':
      return readFrame(source as VideoFrame, reading);
    case 'HTMLVideoElement':
      return readVideo(source as HTMLVideoElement, reading);
    case 'HTMLImageElement':
      return readImageElement(source as HTMLImageElement, reading);
    case 'HTMLCanvasElement':
    case 'OffscreenCanvas':
    case 'ImageBitmap': {
      const image = source as HTMLCanvasElement | OffscreenCanvas | ImageBitmap;
      checkSize(image.width, image.height);
      return reading.asDrawable ? snapshot(image) : draw(image, image.width, image.height);
    }
    case 'String':
    case 'URL':
      throw new Error('only Node reads paths; fetch the image and pass its Blob');
    default:
      return undefined;
  }
}
