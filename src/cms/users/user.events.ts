import type { UserDto } from './user.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'user.create': { user: UserDto };
    'user.update': { before: UserDto; user: UserDto };
    'user.delete': { user: UserDto };
    'user.reset_password': { user: UserDto };
    'setup.complete': { user: UserDto };
  }
}
