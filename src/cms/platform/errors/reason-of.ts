import type { HttpException } from '@nestjs/common';

/** The sentence that a refusal's answer has as its `error`. */
export function reasonOf(refusal: HttpException): string {
  const body = refusal.getResponse() as string | { error?: string; statusCode?: number };
  const isOwnBody = typeof body === 'object' && body.statusCode === undefined;
  return (isOwnBody ? body.error : undefined) ?? refusal.message;
}
