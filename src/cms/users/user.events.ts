import type { UserDto } from './user.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'user.create': { user: UserDto };
    'user.update': { before: UserDto; user: UserDto };
    'user.delete': { user: UserDto };
    /** By its owner, who knew the old one. */
    'user.change_password': { user: UserDto };
    /** By an admin, with a reset link, or on the command line. */
    'user.reset_password': { user: UserDto };
    'setup.complete': { user: UserDto };
  }
}

/** What every event about a user says of them. */
export function aboutUser(user: UserDto): { ids: string[]; names: string[]; user: UserDto } {
  return { ids: [user.id], names: [user.email], user };
}
