// Preloaded into a server: at its first request, writes the routes that Express holds to routes.json.
const { writeFileSync } = require('node:fs');
const { METHODS } = require('node:http');
const { application } = require('express');

const { handle } = application;
let written = false;

function namesOf({ route }) {
  if (!route) return [];
  const methods = Object.keys(route.methods).map((method) => method.toUpperCase());
  const named = route.methods._all || methods.length >= METHODS.length ? ['ALL'] : methods;
  return [route.path].flat().flatMap((path) => named.map((method) => `${method} ${path}`));
}

application.handle = function (...args) {
  if (!written) writeFileSync('routes.json', JSON.stringify(this.router.stack.flatMap(namesOf)));
  written = true;
  return handle.apply(this, args);
};
