import { NotFoundException, type PipeTransform } from '@nestjs/common';
import { isUUID } from 'class-validator';

/** For `@Param('id', new IdPipe('user'))`: what isn't a UUID names nothing, so it is a 404. */
export class IdPipe implements PipeTransform<string, string> {
  constructor(private readonly resource: string) {}

  transform(value: string): string {
    if (!isUUID(value, 'loose')) throw new NotFoundException(`${this.resource} not found`);
    return value.toLowerCase();
  }
}
