import { HttpException } from '@nestjs/common';
import { reasonOf } from '../../platform/errors/reason-of.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';

const CODES: Readonly<Record<number, string>> = {
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
  412: 'version_mismatch',
};

/** An operation's refusal as the batch's: the same status, with `errors` that say which it was. */
class OperationFailed extends HttpException {
  constructor(at: number, refusal: HttpException) {
    const operation = `operations.${at}`;
    const status = refusal.getStatus();
    const error = `${operation}: ${reasonOf(refusal)}`;
    const named = (refusal.getResponse() as { errors?: FieldError[] }).errors;
    const errors = named?.map(({ field, message, code }) => {
      const prefix = field === 'data' ? `${operation}.` : `${operation}.data.`;
      return { field: prefix + field, message: prefix + message, code };
    }) ?? [{ field: operation, message: error, code: CODES[status] ?? 'refused' }];
    super({ error, errors }, status);
  }
}

/** Runs a step of the operation at this place in the batch. */
export async function asOperation<T>(at: number, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    const isRefusal = error instanceof HttpException && error.getStatus() < 500;
    throw isRefusal ? new OperationFailed(at, error) : error;
  }
}
