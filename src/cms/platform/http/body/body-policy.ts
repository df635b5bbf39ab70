import { Reflector } from '@nestjs/core';

/**
 * How much of a write's body is read before its handler runs:
 * - `full`: up to `MAX_BODY_BYTES`. The default for a caller who has signed in.
 * - `small`: up to {@link SMALL_BODY_BYTES}. That of a `@Public()` route.
 * - `none`: nothing. The default for anyone else.
 */
export const BodyPolicy = Reflector.createDecorator<'full' | 'small' | 'none'>();

/** Room for the longest email and password, with every character escaped. */
export const SMALL_BODY_BYTES = 32 * 1024;
