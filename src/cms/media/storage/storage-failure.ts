import { HttpException, HttpStatus, Logger, ServiceUnavailableException } from '@nestjs/common';
import { messageOf } from '../../platform/errors/boot.error.js';

const logger = new Logger('Media');

/** For `catch` on the disk or the bucket. The log gets the cause, and the caller a 5xx to retry. */
export function storageFailed(error: unknown): never {
  if (error instanceof HttpException) throw error;
  logger.error(`The storage that MEDIA_URL names failed: ${messageOf(error)}`);
  const { code } = error as NodeJS.ErrnoException;
  throw code === 'ENOSPC' || code === 'EDQUOT'
    ? new HttpException('the disk for files is full', HttpStatus.INSUFFICIENT_STORAGE)
    : new ServiceUnavailableException('the file storage is unavailable; try again');
}

/** Bytes go missing when replicas don't share their storage, or a restore left them out. */
export function bytesMissing(id: string): never {
  logger.error(`File ${id} has no bytes in the storage that MEDIA_URL names`);
  throw new HttpException("the file's bytes are missing", HttpStatus.INTERNAL_SERVER_ERROR);
}
