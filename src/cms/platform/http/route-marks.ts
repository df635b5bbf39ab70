import { Reflector } from '@nestjs/core';

/**
 * How much of a write's body is read before its handler runs:
 * - `full`: up to `MAX_BODY_BYTES`. The default for a caller who has signed in.
 * - `small`: up to 32 KiB. That of a `@Public()` route, and of an anonymous create.
 * - `none`: nothing. The default for anyone else.
 */
export const BodyPolicy = Reflector.createDecorator<'full' | 'small' | 'none'>();

/**
 * Marks a route whose bodies may hold a credential that neither its name nor its shape gives away.
 * Request capture keeps neither body.
 */
export const Confidential = Reflector.createDecorator<undefined, true>({ transform: () => true });

/**
 * Marks a write that a rollback would not undo, so that a dry run of it is refused. It takes the
 * reason, which ends the sentence "this route can't be undone: …".
 */
export const Irreversible = Reflector.createDecorator<string>();
