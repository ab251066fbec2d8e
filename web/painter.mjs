// Draws a picture with its background blurred and its faces boxed.
import { contextOf, element } from './dom.mjs';

/** The background is drawn this many times smaller and then enlarged, since Safari's canvas has no blur. */
const SHRINK = [2, 4, 8, 16, 11, 7, 4];

export class Painter {
  #view;
  #steps = SHRINK.map(() => element('canvas', {}));
  #mask = element('canvas', {});
  /** @type {ImageData | undefined} */
  #alpha;

  constructor(/** @type {HTMLCanvasElement} */ view) {
    this.#view = view;
  }

  /**
   * @param {VideoFrame | ImageBitmap} picture
   * @param {import('../examples/blazeface.mjs').Face[]} faces
   * @param {import('ocellus').Tensor} [person] [1, height, width, 1] over the whole picture, from 0 to 1.
   */
  draw(picture, faces, person) {
    const [width, height] =
      'width' in picture ? [picture.width, picture.height] : [picture.displayWidth, picture.displayHeight];
    const context = fitted(this.#view, width, height);
    context.globalCompositeOperation = 'copy';
    context.drawImage(picture, 0, 0, width, height);
    if (person) {
      const background = this.#blurred();
      context.globalCompositeOperation = 'destination-in';
      context.drawImage(this.#maskOf(person), 0, 0, width, height);
      context.globalCompositeOperation = 'destination-over';
      context.drawImage(background, 0, 0, width, height);
    }
    Object.assign(context, {
      globalCompositeOperation: 'source-over',
      strokeStyle: '#2dd4bf',
      lineWidth: width / 160,
      lineJoin: 'round',
    });
    for (const { box } of faces) context.strokeRect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
  }

  #blurred() {
    return this.#steps.reduce((source, step, i) => {
      const [width, height] = [this.#view.width, this.#view.height].map((size) => Math.ceil(size / SHRINK[i]));
      fitted(step, width, height).drawImage(source, 0, 0, width, height);
      return step;
    }, this.#view);
  }

  /** @param {import('ocellus').Tensor} person */
  #maskOf({ data, shape: [, height, width] }) {
    const alpha = (this.#alpha ??= new ImageData(width, height));
    for (let i = 0; i < data.length; i++) alpha.data[4 * i + 3] = 255 * Number(data[i]);
    fitted(this.#mask, width, height).putImageData(alpha, 0, 0);
    return this.#mask;
  }
}

/** @type {(canvas: HTMLCanvasElement, width: number, height: number) => CanvasRenderingContext2D} */
function fitted(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return contextOf(canvas);
}
