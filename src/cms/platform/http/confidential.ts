import { Reflector } from '@nestjs/core';

/**
 * Marks a route whose bodies may hold a credential that neither its name nor its shape gives away.
 * Request capture keeps neither body.
 */
export const Confidential = Reflector.createDecorator<undefined, true>({ transform: () => true });
