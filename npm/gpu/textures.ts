// Which of a browser's images can go in as a texture, and how.
import type { Settings } from '../image/options.js';
import type { Drawable, PixelForm } from '../image/pixels.js';

type Frame = VideoFrame & { rotation?: number; flip?: boolean };

/**
 * A browser interpolates chroma and converts gamuts, so its RGB for a YUV frame can be tens of levels
 * from the engine's, and it takes the X of RGBX for alpha. A frame with no format has only its colours.
 */
function keepsColors({ format, colorSpace: { primaries, transfer } }: Frame): boolean {
  const isSrgb = (primaries ?? 'bt709') === 'bt709' && (transfer ?? 'iec61966-2-1') === 'iec61966-2-1';
  return format === null || ((format === 'RGBA' || format === 'BGRA') && isSrgb);
}

/** Nothing for an image whose bytes are to be read instead. */
export function textureFormOf(image: Drawable['drawable'], { colorConversion }: Settings): PixelForm | undefined {
  if (!('visibleRect' in image)) return { width: image.width, height: image.height, format: 'RGBA' };
  const { visibleRect, rotation, flip, displayWidth, displayHeight } = image as Frame;
  if (!visibleRect || !(colorConversion === 'browser' || keepsColors(image))) return undefined;
  const { width, height } = visibleRect;
  return { width, height, format: 'RGBA', rotation, flip, shownSize: { width: displayWidth, height: displayHeight } };
}

/** Copies the visible pixels as they lie, since the shader turns and stretches them. */
export function copyToTexture(
  queue: GPUQueue,
  image: Drawable['drawable'],
  form: PixelForm,
  texture: GPUTexture,
): void {
  const { width, height, rotation = 0, flip, shownSize = form } = form;
  const isPlain = !rotation && !flip && shownSize.width === width && shownSize.height === height;
  const undoing = { rotation: flip ? rotation : 360 - rotation, flip, displayWidth: width, displayHeight: height };
  const source = isPlain ? image : new VideoFrame(image, undoing);
  try {
    queue.copyExternalImageToTexture({ source }, { texture }, [width, height]);
  } finally {
    if (source !== image) source.close();
  }
}
