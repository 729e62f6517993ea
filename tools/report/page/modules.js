// Vega comes as separate CommonJS modules. The page defines each, and loadVega() joins them.
'use strict';

const moduleBodies = new Map();
const loadedModules = new Map();

function defineModule(name, body) {
  moduleBodies.set(name, body);
}

function requireModule(name) {
  if (!loadedModules.has(name)) {
    const module = {exports: {}};
    loadedModules.set(name, module);
    const file = name === 'vega-selections' ? 'vega-selection' : name;
    moduleBodies.get(file)(module, module.exports, requireModule);
  }
  return loadedModules.get(name).exports;
}

function loadVega() {
  const operators = ['vega-transforms', 'vega-view-transforms', 'vega-encode'].map(requireModule);
  Object.assign(requireModule('vega-dataflow').transforms, ...operators);
  return {...requireModule('vega-parser'), ...requireModule('vega-view'), ...requireModule('vega-functions')};
}
