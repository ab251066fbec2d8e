export {
  compareBackends,
  graphText,
  madeUpInput,
  operatorSignatures,
  SchemaInfo,
  supportedOperators,
} from './bundle.js';
