// Usage: node read-trace.js FILE
//
// Imports a trace with the code of chrome://tracing, and prints what that has made of it.
const path = require('path');
const text = require('fs').readFileSync(process.argv[2], 'utf8');
const print = console.log;

// The package's index.js asks Python 2 for this list of folders, and then does the same.
const top = path.dirname(require.resolve('traceviewer/package.json'));
require('traceviewer/catapult_build/node_bootstrap.js');
HTMLImportsLoader.addArrayToSourcePath(['', 'third_party/gl-matrix/dist', 'third_party/jszip']
    .map(folder => path.join(top, 'tracing', folder)));
for (const part of ['importer/import', 'model/model', 'extras/importer/trace_event_importer'])
    HTMLImportsLoader.loadHTML(`/tracing/${part}.html`);

const model = new tr.Model();
const options = new tr.importer.ImportOptions();
options.shiftWorldToZero = false;
new tr.importer.Import(model, options).importTraces([text]);

const processes = {};
for (const owner of model.getAllProcesses()) {
    const counters = {};
    for (const counter of Object.values(owner.counters))
        counters[counter.name] = counter.series[0].samples.map(s => [s.timestamp, s.value]);
    processes[owner.name] = { pid: owner.pid, counters, marks: owner.instantEvents.map(e => e.title) };
}
print(JSON.stringify({
    processes,
    marks: model.instantEvents.map(e => e.title),
    warnings: model.importWarnings,
}));
