export { compareBackends, graphText, operatorSignatures, SchemaInfo, supportedOperators } from './bundle.js';
