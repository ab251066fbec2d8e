// The glue that Emscripten writes for each build, which lies beside the bundles in dist/.
declare module '*.glue.js' {
  const factory: import('./native.js').NativeFactory;
  export default factory;
}
