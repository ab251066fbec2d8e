// The types of `ocellus/ort` are those of the package that it builds on.
export * from 'onnxruntime-common';
export * as default from 'onnxruntime-common';
