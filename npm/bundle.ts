// The package's entries are one file, so that a realm has one engine and a page one request for it.
// `ocellus/inspect` passes its names on from here, and only there do they have types.
export * from './index.js';
export * from './inspect.js';
