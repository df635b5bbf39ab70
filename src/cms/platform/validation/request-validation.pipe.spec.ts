import 'reflect-metadata';
import { describe, expect, it } from '@jest/globals';
import { IsString } from 'class-validator';
import { ValidationFailed } from '../errors/validation-failed.js';
import { PageQueryDto } from '../paging/page.dto.js';
import { RequestValidationPipe } from './request-validation.pipe.js';

class NamedQueryDto extends PageQueryDto {
  @IsString()
  name!: string;
}

describe('a query that was checked before', () => {
  const pipe = new RequestValidationPipe();
  const check = (metatype: any, query: object) =>
    pipe.transform(query, { type: 'query', metatype });

  it('gives the same values, which no handler can change for the next', async () => {
    const first: any = await check(PageQueryDto, { limit: '5' });
    expect(() => (first.limit = 6)).toThrow(TypeError);
    expect(await check(PageQueryDto, { limit: '5' })).toEqual({ limit: 5 });
  });

  it("is judged again by another route's rules", async () => {
    await check(PageQueryDto, { limit: '7' });
    await expect(check(NamedQueryDto, { limit: '7' })).rejects.toThrow(ValidationFailed);
  });

  it('is refused each time if it is bad', async () => {
    await expect(check(PageQueryDto, { limit: '0' })).rejects.toThrow(ValidationFailed);
    await expect(check(PageQueryDto, { limit: '0' })).rejects.toThrow(ValidationFailed);
  });
});
