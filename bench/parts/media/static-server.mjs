// `express.static` with its defaults, on the folder that it is given. It sends its parent its port.
import express from 'express';

const server = express()
  .use(express.static(process.argv[2]))
  .listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
