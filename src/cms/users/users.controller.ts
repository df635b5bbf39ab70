import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { CreateUserDto, SetRolesDto, UserDto } from './user.dto.js';
import { UsersService } from './users.service.js';

const userId = new IdPipe('user');

@RequireRole('admin')
@Controller('api/admin/users')
export class UsersController {
  constructor(private readonly users: UsersService) {}

  /** The tenant's users, newest first. */
  @Get()
  list(@Context() context: CallerContext): Promise<UserDto[]> {
    return this.users.list(context);
  }

  /** Adds a user to the tenant. */
  @Post()
  create(@Context() context: CallerContext, @Body() body: CreateUserDto): Promise<UserDto> {
    return this.users.create(context, body);
  }

  /** Replaces a user's roles. */
  @Put(':id/roles')
  @AcceptsResponse<UserDto, SetRolesDto>({ email: true, tenant_id: true })
  setRoles(
    @Context() context: CallerContext,
    @Param('id', userId) id: string,
    @Body() body: SetRolesDto,
  ): Promise<UserDto> {
    return this.users.setRoles(context, id, body.roles);
  }

  /** Deletes a user, and with that ends their sessions. */
  @Delete(':id')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @Param('id', userId) id: string): Promise<void> {
    return this.users.delete(context, id);
  }
}
