import { checkOptions, oneOf, type Rule } from '../checks.js';
import { invalidInput } from '../errors.js';
import { Transform } from '../image/transform.js';
import { ARRAY_TYPES, copyInto, holds, Tensor, type TensorLike } from '../tensor.js';
import { valuesOf, withArrays } from './workspace.js';

interface MaskArrays {
  float32: Float32Array;
  uint8: Uint8Array;
}

export interface MaskOptions<Type extends keyof MaskArrays = keyof MaskArrays> {
  /** A mask of several channels needs both of these. */
  channel?: number;
  layout?: 'NCHW' | 'NHWC';
  /** Default `'float32'`. `'uint8'` turns 0 to 1 into 0 to 255, as for an alpha channel. */
  dtype?: Type;
  into?: MaskArrays[Type];
}

const RULES: Record<keyof MaskOptions, Rule> = {
  channel: ['a whole number from 0', (value) => Number.isInteger(value) && (value as number) >= 0],
  layout: /* @__PURE__ */ oneOf('NCHW', 'NHWC'),
  dtype: /* @__PURE__ */ oneOf('float32', 'uint8'),
  into: ['a typed array', (value) => ArrayBuffer.isView(value)],
};

/** Where one channel lies in the mask's data, in elements. */
function locateChannel(
  shape: readonly number[],
  { channel, layout }: MaskOptions,
): Record<'start' | 'step' | 'maskWidth' | 'maskHeight', number> {
  const refuse = (why: string): never => invalidInput(`the mask has the shape [${shape.join(', ')}], ${why}`);
  if (shape.length < 2 || shape.includes(0) || shape.slice(0, -3).some((size) => size !== 1))
    refuse('which is not one image');
  const [a, b, c] = [1, ...shape].slice(-3) as [number, number, number];
  const channelsLast = shape.length > 2 && (layout ? layout === 'NHWC' : c === 1);
  const [channels, maskHeight, maskWidth] = channelsLast ? [c, a, b] : [a, b, c];
  if (channels > 1 && (!layout || channel === undefined)) refuse("so it needs the options 'channel' and 'layout'");
  if ((channel ?? 0) >= channels) refuse(`so it has no channel ${channel}`);
  return {
    start: (channel ?? 0) * (channelsLast ? 1 : maskHeight * maskWidth),
    step: channelsLast ? channels : 1,
    maskWidth,
    maskHeight,
  };
}

/**
 * Resamples a mask bilinearly onto the source picture, as [height, width]. The mask covers the whole
 * input tensor, at any resolution. Pixels that the model did not see get 0.
 */
export async function maskToSource<Type extends keyof MaskArrays = 'float32'>(
  mask: TensorLike,
  transform: Transform,
  options: MaskOptions<Type> = {},
): Promise<Tensor<MaskArrays[Type]>> {
  checkOptions(options, RULES);
  if (!(transform instanceof Transform))
    invalidInput('the transform must be one that preprocess, runImage or stream gave');
  const { data, shape } = valuesOf(mask, 'the mask');
  const { start, ...plane } = locateChannel(shape, options);
  const { dtype = 'float32', into } = options;
  const {
    sourceSize: { width, height },
    tensorSize,
  } = transform;
  const length = width * height;
  if (into && (!holds(into, dtype) || into.length !== length)) {
    invalidInput(`the option 'into' must be a ${ARRAY_TYPES[dtype].name} of ${width} × ${height} elements`);
  }
  const gains = [plane.maskWidth / tensorSize.width, plane.maskHeight / tensorSize.height];
  const matrix = Array.from(transform.matrix, (value, i) => value * (gains[Math.floor(i / 3)] ?? 1));
  return withArrays([data], (space, address) => {
    const output = space.allocate(length * ARRAY_TYPES[dtype].BYTES_PER_ELEMENT);
    space.call((native) =>
      native.mapMask({
        ...plane,
        mask: address + 4 * start,
        matrix,
        width,
        height,
        output,
        asBytes: dtype === 'uint8',
      }),
    );
    const result = into ?? (new ARRAY_TYPES[dtype](length) as MaskArrays[Type]);
    copyInto(result, new ARRAY_TYPES[dtype](space.heap, output, length));
    return new Tensor(result, [height, width], dtype);
  });
}
