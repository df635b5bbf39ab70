import type { DestinationStream } from 'pino';

/** Gathers the lines of one turn of the event loop into one write, which costs more than a line. */
export class LineBuffer implements DestinationStream {
  private lines = '';

  constructor(private readonly destination: DestinationStream) {
    process.once('exit', this.flush);
  }

  write(line: string): void {
    if (this.lines === '') setImmediate(this.flush);
    this.lines += line;
  }

  readonly flush = (): void => {
    const { lines } = this;
    this.lines = '';
    if (lines !== '') this.destination.write(lines);
  };
}
