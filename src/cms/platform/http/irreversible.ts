import { Reflector } from '@nestjs/core';

/**
 * Marks a write that a rollback would not undo, so that a dry run of it is refused. It takes the
 * reason, which ends the sentence "this route can't be undone: …".
 */
export const Irreversible = Reflector.createDecorator<string>();
