// Runs the tasks that are due every minute five times a second.
const { setInterval } = globalThis;
globalThis.setInterval = (task, ms, ...rest) =>
  setInterval(task, ms === 60_000 ? 200 : ms, ...rest);
