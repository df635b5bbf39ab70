import { Injectable, type LoggerService } from '@nestjs/common';
import { destination, pino, type Level, type Logger, type LoggerOptions } from 'pino';
import { Config } from '../config/config.js';

/** Nest narrates its own start under these names, a line for each module and route. */
const NEST_BOOT_CONTEXTS = new Set([
  'NestFactory',
  'NestApplication',
  'InstanceLoader',
  'RoutesResolver',
  'RouterExplorer',
]);

const ON_A_TERMINAL: LoggerOptions = {
  transport: {
    target: 'pino-pretty',
    options: {
      ignore: 'context,request_id,address',
      translateTime: 'SYS:HH:MM:ss',
      singleLine: true,
    },
  },
};

/** What may wait for a reader of the log that has stalled. */
const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;

/** Drops the lines that don't fit, where pino would keep them all, and says how many once it can. */
export function boundedLogger(
  options: LoggerOptions,
  fd: number,
  maxLength = MAX_UNWRITTEN_BYTES,
): Logger {
  const stream = destination({ dest: fd, maxLength });
  const logger = pino(options, stream);
  let dropped = 0;
  stream.on('drop', () => dropped++);
  stream.on('drain', () => {
    if (dropped > 0) logger.warn({ dropped }, 'Log lines were dropped, since they were not read');
    dropped = 0;
  });
  return logger;
}

/** What Nest's `Logger` writes to: JSON lines, or readable ones on a terminal. */
@Injectable()
export class ServerLogger implements LoggerService {
  readonly pino: Logger;

  constructor(config: Config) {
    const options: LoggerOptions = {
      level: config.get('LOG_LEVEL'),
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    };
    this.pino = process.stdout.isTTY
      ? pino({ ...options, ...ON_A_TERMINAL })
      : boundedLogger(options, process.stdout.fd);
  }

  log(message: unknown, ...rest: unknown[]): void {
    this.write(NEST_BOOT_CONTEXTS.has(rest.at(-1) as string) ? 'debug' : 'info', message, rest);
  }

  warn(message: unknown, ...rest: unknown[]): void {
    this.write('warn', message, rest);
  }

  error(message: unknown, ...rest: unknown[]): void {
    this.write('error', message, rest);
  }

  fatal(message: unknown, ...rest: unknown[]): void {
    this.write('fatal', message, rest);
  }

  debug(message: unknown, ...rest: unknown[]): void {
    this.write('debug', message, rest);
  }

  verbose(message: unknown, ...rest: unknown[]): void {
    this.write('trace', message, rest);
  }

  /** Nest passes the context last, and before it perhaps a stack. */
  private write(level: Level, message: unknown, rest: unknown[]): void {
    const context = rest.at(-1);
    // Only an error's message and stack: its other members may hold what a request sent.
    const error = [message, ...rest].find((each) => each instanceof Error);
    const stack = error?.stack ?? (rest.length > 1 ? rest[0] : undefined);
    const text = message instanceof Error ? message.message : message;
    if (typeof text === 'object') this.pino[level]({ context, stack, ...text });
    else this.pino[level]({ context, stack }, '%s', text as string);
  }
}
