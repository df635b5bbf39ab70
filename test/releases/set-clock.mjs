// Preloaded into a server, whose clock then runs on from TEST_CLOCK_MS. At the time of a recording,
// its tokens and receipts have not expired.
const realNow = Date.now;
const shift = Number(process.env.TEST_CLOCK_MS) - realNow();

Date.now = () => realNow() + shift;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, subclass) =>
    Reflect.construct(target, args.length > 0 ? args : [Date.now()], subclass),
});
