import { All, Controller, HttpCode, Module, NotFoundException, Options, Req } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request } from 'express';
import { OptionalSignIn } from '../context/route.decorators.js';
import { AnyInput } from '../validation/known-input.js';

/** Interceptors run only for routes, and a used key must be refused on any path and method. */
@OptionalSignIn()
@AnyInput()
@ApiExcludeController()
@Controller(['api/admin', 'api/v1'])
export class UnknownRouteController {
  @Options('{*path}')
  @HttpCode(204)
  options(): void {
    // The response is its headers.
  }

  @All('{*path}')
  notFound(@Req() request: Request): never {
    throw new NotFoundException(`no such route: ${request.method} ${request.path}`);
  }
}

@Module({ controllers: [UnknownRouteController] })
export class UnknownRouteModule {}
