// SchemaInfo through the bindings. Its rules are tested in tests/native/signature.
import { expect, test } from '@jest/globals';
import { graphText, operatorSignatures, SchemaInfo } from 'ocellus/inspect';

import { coded, FACE_MODEL } from '../support/models.mjs';

const SUBTRACT = 'aten::sub_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)';
const tensorOver = (buffer, offset = 0) => ({ data: new Float32Array(buffer, offset, 1), shape: [1] });

test('answers from the signature alone', async () => {
  const schema = await SchemaInfo.parse(SUBTRACT);
  expect([
    schema.isMutable(),
    schema.isMutable('self'),
    schema.isMutable({ input: 1 }),
    schema.isNondeterministic(),
  ]).toEqual([true, true, false, false]);
  expect([0, 1].map((input) => schema.mayAlias({ input }, { output: 0 }))).toEqual([true, false]);
  expect([schema.hasArgument('alpha'), schema.hasInputArgumentNamed('beta')]).toEqual([true, false]);
});

test('tensors share storage when their arrays share a buffer, however they are bound', async () => {
  const buffer = new ArrayBuffer(8);
  const [self, other] = [tensorOver(buffer), tensorOver(buffer, 4)];
  for (const values of [[self, other], { self, other }, new Map(Object.entries({ self, other }))]) {
    const schema = await SchemaInfo.parse(SUBTRACT);
    schema.addArgumentValues(values);
    expect(schema.isMutable('other')).toBe(true);
    schema.addArgumentValue('other', tensorOver(new ArrayBuffer(4)));
    expect(schema.isMutable('other')).toBe(false);
  }
});

test('sees flags, and tensors inside lists', async () => {
  const dropout = await SchemaInfo.parse('aten::dropout(Tensor input, float p, bool train) -> Tensor');
  expect(dropout.isNondeterministic()).toBe(true);
  dropout.addArgumentValues([undefined, 0.5, false]);
  expect(dropout.isNondeterministic()).toBe(false);

  const schema = await SchemaInfo.parse('f(Tensor[] self, Tensor other) -> Tensor');
  const tensor = tensorOver(new ArrayBuffer(4));
  schema.addArgumentValues([[tensor], tensor]);
  expect([
    schema.mayContainAlias({ input: 0 }, { input: 1 }, false),
    schema.mayContainAlias({ input: 1 }, { input: 0 }, false),
  ]).toEqual([true, false]);
});

test('a mistake is named, and binds nothing', async () => {
  await expect(SchemaInfo.parse('f(Tensor x')).rejects.toEqual(coded(expect, 'INVALID_INPUT', 'position 10'));
  const schema = await SchemaInfo.parse(SUBTRACT);
  const tensor = tensorOver(new ArrayBuffer(4));
  expect(() => schema.addArgumentValues({ self: tensor, other: tensor, beta: 1 })).toThrow(
    coded(expect, 'INVALID_INPUT', "'beta'"),
  );
  expect(() => schema.addArgumentValues([tensor, tensor, 1, 2])).toThrow(coded(expect, 'INVALID_INPUT', '3 arguments'));
  expect(() => schema.isMutable({ input: 4 })).toThrow(coded(expect, 'INVALID_INPUT', 'no input 4'));
  expect(schema.isMutable('other')).toBe(false);
});

test('of all primitives, only assign, draw and random write', async () => {
  const signatures = await operatorSignatures();
  const schemas = await Promise.all(signatures.map((signature) => SchemaInfo.parse(signature)));
  expect(schemas.filter((schema) => schema.isMutable()).map(({ signature }) => signature.split('(')[0])).toEqual([
    'assign',
    'draw',
    'random',
  ]);
});

test("the face detector's 37 convolutions absorb all its additions and activations", async () => {
  const operators = [...(await graphText(FACE_MODEL)).matchAll(/= (\w+)\(%/g)].map((match) => match[1]);
  expect(operators.filter((name) => name === 'conv')).toHaveLength(37);
  expect(new Set(operators)).toEqual(new Set(['conv', 'pad', 'pool', 'reshape', 'concat']));
});
